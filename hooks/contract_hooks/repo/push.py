"""Which refs a push sends: from the runner's environment, or from git's standard input."""

import os
import stat
import sys

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.wording import quote
from contract_hooks.repo import git

_NOTES = "refs/notes/"  # commits too, but not of the project's files

PushedRef = tuple[str, str | None]  # what is pushed, and what the destination has of it


def pushed_refs(arguments: list[str]) -> tuple[str | None, list[PushedRef]]:
    """The remote and the refs. `arguments` are those that git gives a pre-push hook."""
    env = os.environ
    if remote := env.get("PRE_COMMIT_REMOTE_NAME"):
        # With a root commit in the push, pre-commit sets neither FROM_REF nor TO_REF.
        local = env.get("PRE_COMMIT_TO_REF") or env.get("PRE_COMMIT_LOCAL_BRANCH") or "HEAD"
        is_notes = env.get("PRE_COMMIT_REMOTE_BRANCH", "").startswith(_NOTES)
        return remote, [] if is_notes else [(local, env.get("PRE_COMMIT_FROM_REF"))]
    remote = arguments[0] if arguments else None
    lines = [] if sys.stdin.isatty() else git.text(sys.stdin.buffer.read()).splitlines()
    refs = [_ref(line) for line in lines if line.strip() and f" {_NOTES}" not in line]
    is_up_to_date = remote and stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)
    # Run by hand, or by a runner that keeps git's input to itself: judge what HEAD would push.
    return remote, refs if lines or is_up_to_date else [("HEAD", None)]


def _ref(line: str) -> PushedRef:
    fields = line.rsplit(None, 3)
    if len(fields) < 4:
        raise CannotCheck(f"standard input has {quote(line)}, not a line from git's pre-push hook")
    return fields[1], fields[3]
