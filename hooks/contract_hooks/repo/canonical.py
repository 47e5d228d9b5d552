"""Paths as the user gives them, made canonical and relative to the repository."""

import os
import stat
from functools import lru_cache

from contract_hooks.repo.disk import inside


class Canonical:
    def __init__(self, root: str) -> None:
        self._root = root
        self._folder = lru_cache(maxsize=4096)(os.path.realpath)

    def __call__(self, path: str) -> str | None:
        """None outside the repository. A folder's path ends with a slash, but the root's is ""."""
        folder, name = os.path.split(path)
        real = os.path.join(self._folder(folder), name)
        try:
            mode = os.lstat(real).st_mode
        except OSError:
            mode = 0
        is_folder = stat.S_ISDIR(mode)
        if stat.S_ISLNK(mode) or name in ("", ".", ".."):
            real = os.path.realpath(real)
            is_folder = not name or os.path.isdir(real)
        relative = inside(self._root, real)
        return f"{relative}/" if relative and is_folder else relative
