"""The files on disk as a tree, for commands that must see what git does not track."""

import os

from contract_hooks.policy.limits import check_size
from contract_hooks.policy.tree import FILE, FOLDER, LINK, Entry, Tree


def find_root(folder: str) -> str | None:
    """The nearest checkout at or above `folder`, found without starting git."""
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder, inner = os.path.split(folder)
        if not inner:
            return None
    return folder


def inside(root: str, path: str) -> str | None:
    """`path` from `root` with forward slashes, or None if it lies outside. Both are canonical."""
    prefix = root if root.endswith(os.sep) else root + os.sep
    if not os.path.normcase(path + os.sep).startswith(os.path.normcase(prefix)):
        return None
    return path[len(prefix) :].replace(os.sep, "/")


def read_file(file: str, shown: str) -> bytes:
    check_size(shown, os.path.getsize(file))
    with open(file, "rb") as stream:
        return stream.read()


class Disk(Tree):
    """Entries have no object ids. A symlink is never followed, so nothing outside is read."""

    def __init__(self, root: str) -> None:
        super().__init__()
        self.root = root

    def _list(self, folder: str) -> dict[str, Entry]:
        with os.scandir(os.path.join(self.root, folder)) as children:
            return {
                child.name: (LINK if child.is_symlink() else FOLDER if child.is_dir() else FILE, "")
                for child in children
                if child.is_symlink() or child.is_dir() or child.is_file()
            }

    def _read(self, path: str, entry: Entry) -> bytes:
        file = os.path.join(self.root, path)
        return os.fsencode(os.readlink(file)) if entry[0] == LINK else read_file(file, path)
