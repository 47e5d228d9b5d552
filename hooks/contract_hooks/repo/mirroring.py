"""Rewrite one pair's mirror on disk: as a copy, or by running its generator."""

import filecmp
import os
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.classifier import is_hand_written
from contract_hooks.policy.settings import Pair, Settings, overlap
from contract_hooks.policy.tree import LINK, below, join, lineage, name
from contract_hooks.policy.wording import shell_word
from contract_hooks.repo import git
from contract_hooks.repo.disk import Disk, inside
from contract_hooks.repo.salvage import Salvage
from contract_hooks.repo.worktree import listed


class Mirror:
    """A pair as it lies on disk. Raises CannotCheck if it is not safe to rewrite."""

    def __init__(self, root: str, pair: Pair, settings: Settings) -> None:
        self._root, self._settings = root, settings
        self.command = pair.command
        disk = Disk(root)
        self.path = disk.spelling(pair.mirror)
        self.source = self._real(disk.spelling(pair.source))
        self.is_link = self._real(self.path) != self.path
        if self.is_link:
            return
        if overlap(self.source, self.path):
            raise self.refusal(f"it overlaps its source, {self.source}")
        if any(disk.listing(folder).get(".git") for folder in lineage(self.path)) or any(
            "/.git/" in f"/{path}/" for path in disk.files(self.path)
        ):
            raise self.refusal("it holds a checkout, or lies in one")
        paths = map(git.literal, (self.source, self.path))
        if any(line[0] == "S" for line in git.names(git.run("ls-files", "-tz", "--", *paths))):
            raise self.refusal(
                "a sparse checkout leaves part of it, or of its source, off the disk"
            )
        # A mirror under an ignored folder is committed by force, so nothing in it is ignored.
        probe = f"./{self.path}" + "/" * (not os.path.isfile(self._file(self.source)))
        self.is_ignored = (
            git.answer("check-ignore", "--no-index", "--", probe, cwd=root) is not None
        )

    def _file(self, path: str) -> str:
        return os.path.join(self._root, path)

    def _real(self, path: str) -> str:
        real = inside(self._root, os.path.realpath(self._file(path)))
        if not real or ".git" in real.lower().split("/"):
            raise self.refusal(f"a symlink leads {path} to the root, into .git or outside")
        return real

    def refusal(self, cause: str) -> CannotCheck:
        return CannotCheck(f"{self.path}: nothing was synced: {cause}")

    def is_left_alone(self, path: str) -> bool:
        return is_hand_written(path, self._settings.mirrors) or self._settings.exclude.match(path)

    def files(self) -> list[str]:
        """What git would take from the mirror, without what is not the mirror's."""
        on_disk = (
            Disk(self._root).files(self.path) if self.is_ignored else listed(self._root, self.path)
        )
        return sorted(path for path in on_disk if not self.is_left_alone(path))

    def copy(self, salvage: Salvage) -> list[str]:
        """Returns what could not be brought up to date without touching a symlink."""
        disk = Disk(self._root)
        wanted = {
            join(self.path, below(self.source, source) or ""): source
            for source in listed(self._root, self.source)
            if disk.entry(source) and not self._settings.exclude.match(source)
        }
        skipped = []
        for path in self.files():
            if path not in wanted and disk.mode(path) != LINK:
                salvage.take(path)
            elif path not in wanted and not os.path.exists(self._file(path)):
                skipped.append(path)
        disk = Disk(self._root)
        for path, source in wanted.items():
            if self.is_left_alone(path) or self._is_same(source, path):
                continue
            if disk.resolve(path) != path:
                skipped.append(path)
                continue
            for old in disk.files(path):
                salvage.take(old)
            salvage.will_write(path)
            os.makedirs(os.path.dirname(self._file(path)), exist_ok=True)
            with suppress(OSError):
                os.rmdir(self._file(path))  # an empty folder in the file's place
            shutil.copy(self._file(source), self._file(path), follow_symlinks=False)
        return skipped

    def _is_same(self, source: str, path: str) -> bool:
        original, copy = self._file(source), self._file(path)
        if os.path.islink(original):
            return os.path.islink(copy) and os.readlink(original) == os.readlink(copy)
        return (
            os.path.isfile(copy)
            and inside(self._root, os.path.realpath(copy)) is not None
            and not (os.stat(original).st_mode ^ os.stat(copy).st_mode) & 0o100
            and filecmp.cmp(original, copy, shallow=False)
        )


def generate(root: str, mirrors: Sequence[Mirror], salvage: Salvage) -> None:
    """Run the command that these mirrors share, on cleared mirrors."""
    disk = Disk(root)
    kept: list[str] = []
    for mirror in mirrors:
        own = set(mirror.files())
        for path, (mode, _) in disk.files(mirror.path).items():
            salvage.take(path)
            if path not in own or mode == LINK:
                kept.append(path)
        salvage.will_write(mirror.path)
    _run(mirrors[0].command, root)
    for mirror in mirrors:
        if not Disk(root).files(mirror.path) and listed(root, mirror.source):
            raise CannotCheck(f"{mirror.path}: the command wrote nothing here")
    for path in kept:
        is_regenerated = os.path.lexists(os.path.join(root, path)) and disk.mode(path) != LINK
        if not is_regenerated or any(mirror.is_left_alone(path) for mirror in mirrors):
            salvage.put_back(path)


def _run(command: list[str], root: str) -> None:
    shown = " ".join(map(shell_word, command))
    # From a hook, git's variables would aim the generator's own git calls at this commit's index.
    local = git.line("rev-parse", "--local-env-vars").split()
    env = {key: value for key, value in os.environ.items() if key not in local}
    program = os.path.join(root, command[0]) if name(command[0]) != command[0] else command[0]
    try:
        # `which` finds npm.cmd on Windows.
        process = subprocess.Popen(
            [shutil.which(program) or program, *command[1:]], cwd=root, env=env
        )
    except OSError as error:
        raise CannotCheck(f"`{shown}` cannot be started: {error.strerror}") from None
    try:
        status = process.wait()
    except BaseException:
        _stop(process.pid)
        raise
    if status:
        raise CannotCheck(f"`{shown}` failed with status {status}")


def _stop(process_id: int) -> None:
    """Its children too, or they would go on writing over the restored files."""
    import psutil

    with suppress(psutil.Error):
        generator = psutil.Process(process_id)
        family = [generator, *generator.children(recursive=True)]
        for process in family:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(family, timeout=1)
