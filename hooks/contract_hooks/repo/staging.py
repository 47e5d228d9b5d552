"""Stage synced mirrors, or learn what staging them would record."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence

from contract_hooks.policy.tree import Entry, below, join
from contract_hooks.repo import git
from contract_hooks.repo.mirroring import Mirror
from contract_hooks.repo.worktree import listed


def _entries(mirrors: Sequence[Mirror], env: Mapping[str, str] | None) -> dict[str, Entry]:
    paths = [git.literal(path) for mirror in mirrors for path in (mirror.source, mirror.path)]
    records = git.names(git.run("ls-files", "-sz", "--full-name", "--", *paths, env=env))
    fields = (record.partition("\t") for record in records)
    return {path: (info.split()[0], info.split()[1]) for info, _, path in fields}


def _update(root: str, paths: Sequence[str], *options: str, env: Mapping[str, str] | None) -> None:
    feed = b"".join(git.raw(path) + b"\0" for path in paths)
    git.run("update-index", *options, "-z", "--stdin", feed=feed, cwd=root, env=env)


def stage(root: str, mirrors: Sequence[Mirror], env: Mapping[str, str] | None = None) -> None:
    """Each source and its mirror, but not the hand-written files in it."""
    present = [p for mirror in mirrors for p in (*listed(root, mirror.source), *mirror.files())]
    known = [
        path
        for path in _entries(mirrors, env)
        if not any(below(m.path, path) is not None and m.is_left_alone(path) for m in mirrors)
    ]
    _update(root, sorted(set(known) - set(present)), "--force-remove", env=env)
    _update(root, present, "--add", "--remove", "--replace", env=env)
    # Where git does not trust the disk's executable bit, a copy would not get its source's.
    entries = _entries(mirrors, env)
    for mode, flag in (("100755", "+x"), ("100644", "-x")):
        copies = [
            copy
            for mirror in mirrors
            for source, (source_mode, blob) in entries.items()
            if source_mode == mode and not mirror.command
            if (inner := below(mirror.source, source)) is not None
            if (entry := entries.get(copy := join(mirror.path, inner)))
            if entry[1] == blob and entry[0] != mode and not mirror.is_left_alone(copy)
        ]
        if copies:
            _update(root, copies, f"--chmod={flag}", env=env)


def as_staged(root: str, mirrors: Sequence[Mirror]) -> dict[str, Entry]:
    """Through a copy of the index, so that filters and modes come out as git would have them."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index := git.line("rev-parse", "--git-path", "index")):
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        stage(root, mirrors, env)
        return _entries(mirrors, env)
