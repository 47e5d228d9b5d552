"""Set files aside under git's common directory before they are replaced, and undo on failure."""

import filecmp
import os
import shutil
import time
from contextlib import suppress

from contract_hooks.policy.tree import Tree
from contract_hooks.repo import git, writing
from contract_hooks.repo.disk import Disk
from contract_hooks.repo.objects import Objects
from contract_hooks.repo.worktree import identify


def _remove(file: str, stop: str) -> None:
    """Remove a file, and the folders that this leaves empty, up to `stop`."""
    os.remove(file)
    _prune(os.path.dirname(file), stop)


def _prune(folder: str, stop: str) -> None:
    with suppress(OSError):
        while folder != stop:
            os.rmdir(folder)
            folder = os.path.dirname(folder)


def _is_behind_link(file: str) -> bool:
    folder = os.path.dirname(file)
    return os.path.realpath(folder) != os.path.normpath(folder)


class Salvage:
    def __init__(self, root: str) -> None:
        self._root = root
        self._common = os.path.realpath(git.line("rev-parse", "--git-common-dir"))
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"
        self.folder = os.path.join(self._common, "contract-hooks", "saved", stamp)
        self._taken: list[str] = []
        self._written: list[str] = []

    def take(self, path: str) -> None:
        """Move the file or symlink at `path` out of the work tree."""
        file, saved = os.path.join(self._root, path), os.path.join(self.folder, path)
        os.makedirs(os.path.dirname(saved), exist_ok=True)
        self._taken.append(path)
        shutil.move(file, saved)
        _prune(os.path.dirname(file), self._root)

    def will_write(self, path: str) -> None:
        """From now on, all at or below `path` is new or has been taken."""
        self._written.append(path)

    def put_back(self, path: str) -> None:
        """Copy a taken file to its place, over whatever was written there."""
        file, saved = os.path.join(self._root, path), os.path.join(self.folder, path)
        if not os.path.lexists(saved) or _is_behind_link(file):
            return  # the file stays saved, and is reported
        self._clear(path)
        os.makedirs(os.path.dirname(file), exist_ok=True)
        shutil.copy2(saved, file, follow_symlinks=False)

    def _clear(self, path: str) -> None:
        file = os.path.join(self._root, path)
        if _is_behind_link(file):
            return
        if os.path.isdir(file) and not os.path.islink(file):
            shutil.rmtree(file)
        elif os.path.lexists(file):
            _remove(file, self._root)

    def keep(self, blobs: dict[str, str]) -> str:
        """Save versions that only the index had, by path and id. Returns their folder."""
        folder, objects = f"{self.folder}-staged", Objects()
        for path, blob in blobs.items():
            if found := objects.find(blob, path):
                writing.replace(os.path.join(folder, path), found[1])
        return folder

    def undo(self) -> None:
        for path in reversed(self._written):
            self._clear(path)
        for path in self._taken:
            self.put_back(path)

    def finish(self, head: Tree) -> list[str]:
        """Drop what is back in place or is in HEAD, and return the paths that stay saved."""
        if not os.path.isdir(self.folder):
            return []
        saved = Disk(self.folder)
        modes = {path: mode for path, (mode, _) in saved.files().items()}
        gone = {path: mode for path, mode in modes.items() if not self._is_back(path)}
        kept = [
            path
            for path, (_, blob) in identify(saved, gone).items()
            if (head.entry(path) or ("", ""))[1] != blob
        ]
        for path in modes.keys() - kept:
            _remove(os.path.join(self.folder, path), self._common)
        return sorted(kept)

    def _is_back(self, path: str) -> bool:
        file, saved = os.path.join(self._root, path), os.path.join(self.folder, path)
        if os.path.islink(saved) or os.path.islink(file):
            both = os.path.islink(saved) and os.path.islink(file)
            return both and os.readlink(saved) == os.readlink(file)
        return os.path.isfile(file) and filecmp.cmp(saved, file, shallow=False)
