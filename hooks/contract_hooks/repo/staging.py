"""Stage synced mirrors, or learn what staging them would record."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence

from contract_hooks.policy.tree import Entry, below, join
from contract_hooks.repo import git
from contract_hooks.repo.disk import Disk
from contract_hooks.repo.mirroring import Mirror
from contract_hooks.repo.worktree import listed

Environment = Mapping[str, str] | None


def entries(mirrors: Sequence[Mirror], env: Environment = None) -> dict[str, Entry]:
    """What the index has of these mirrors and their sources."""
    paths = [git.literal(path) for mirror in mirrors for path in (mirror.source, mirror.path)]
    records = git.names(git.run("ls-files", "-sz", "--full-name", "--", *paths, env=env))
    fields = (record.partition("\t") for record in records)
    return {path: (info.split()[0], info.split()[1]) for info, _, path in fields}


def stage(root: str, mirrors: Sequence[Mirror], env: Environment = None) -> None:
    """Each source and its mirror, but not the hand-written files in it."""

    def update(lines: Iterable[str], *options: str) -> None:
        if feed := b"".join(git.raw(line) + b"\0" for line in lines):
            git.run("update-index", "-z", *options, feed=feed, cwd=root, env=env)

    present = {p for mirror in mirrors for p in (*listed(root, mirror.source), *mirror.files())}
    gone = [
        path
        for path in entries(mirrors, env).keys() - present
        if not any(below(m.path, path) is not None and m.is_left_alone(path) for m in mirrors)
    ]
    update(gone, "--force-remove", "--stdin")
    update(sorted(present), "--add", "--remove", "--replace", "--stdin")
    # A copy gets its source's very entry, whatever attributes, ignore rules and core.fileMode say.
    disk = Disk(root)
    for mirror in (mirror for mirror in mirrors if not mirror.command):
        staged = entries([mirror], env)
        copies = (
            f"{mode} {blob}\t{copy}"
            for source, (mode, blob) in staged.items()
            if (inner := below(mirror.source, source)) is not None
            and staged.get(copy := join(mirror.path, inner)) != (mode, blob)
            and disk.entry(copy)
            and disk.mode(copy) == disk.mode(source)
            and not mirror.is_left_alone(copy)
        )
        update(copies, "--index-info")


def as_staged(root: str, mirrors: Sequence[Mirror]) -> dict[str, Entry]:
    """Through a copy of the index, so that filters and modes come out as git would have them."""
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index := git.line("rev-parse", "--git-path", "index")):
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        stage(root, mirrors, env)
        return entries(mirrors, env)
