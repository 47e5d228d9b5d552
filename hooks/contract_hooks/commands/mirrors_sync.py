"""Bring each committed mirror up to date: copy its source, or run its command and write the lock.

Whatever this replaces that HEAD does not hold is saved first, and a failure restores everything.
"""

import os
import signal
import sys
from graphlib import CycleError, TopologicalSorter

from contract_hooks.commands.arguments import Parser
from contract_hooks.commands.checkout import Checkout
from contract_hooks.errors import CannotCheck
from contract_hooks.policy.classifier import is_hand_written
from contract_hooks.policy.mirrors.lock import render_lock
from contract_hooks.policy.settings import LOCK, overlap
from contract_hooks.policy.tree import Tree, below
from contract_hooks.policy.wording import count, some
from contract_hooks.repo import git, staging, writing
from contract_hooks.repo.mirroring import Mirror, generate
from contract_hooks.repo.repository import Repository
from contract_hooks.repo.salvage import Salvage
from contract_hooks.report.terminal import say


def main(argv: list[str]) -> int:
    parser = Parser("contract-hooks mirrors sync", __doc__, "", "--stage")
    parser.add_argument("--stage", action="store_true", help="stage sources, mirrors and the lock")
    should_stage = parser.parse_args(argv).stage
    checkout = Checkout()
    root, settings = checkout.root, checkout.settings
    if not settings.mirrors.pairs:
        raise CannotCheck(f"there is nothing to sync: {settings.file} has no [[mirrors.pairs]]")
    os.chdir(root)  # the current folder may be one that gets cleared
    commit = Repository().head
    head = commit.tree if commit else Tree()
    declared = [Mirror(root, pair, settings) for pair in settings.mirrors.pairs]
    mirrors = _sources_first([mirror for mirror in declared if not mirror.is_link], head)
    salvage = Salvage(root)
    skipped = _sync_or_restore(checkout, mirrors, salvage, head)
    for mirror in declared:
        state = "is a symlink, and was left alone" if mirror.is_link else f"follows {mirror.source}"
        say(f"{mirror.path} {state}")
    if skipped:
        say(f"Left as they are, because of a symlink that you must remove: {some(skipped, 10)}")
    if should_stage and mirrors:
        _stage(root, mirrors, salvage, head)
    elif mirrors:
        say("Nothing was staged; --stage does that too.")
    return int(bool(skipped))


def _sources_first(mirrors: list[Mirror], head: Tree) -> list[Mirror]:
    """A mirror may be another's source."""
    feeding = {m: [other for other in mirrors if overlap(m.source, other.path)] for m in mirrors}
    for mirror in mirrors:
        if not (feeding[mirror] or os.path.exists(mirror.source) or head.holds(mirror.source)):
            raise mirror.refusal(f"its source, {mirror.source}, does not exist")
    try:
        return list(TopologicalSorter(feeding).static_order())
    except CycleError as cycle:
        raise cycle.args[1][0].refusal("it is its own source, through other pairs") from None


def _stage(root: str, mirrors: list[Mirror], salvage: Salvage, head: Tree) -> None:
    before = staging.entries(mirrors)
    staging.stage(root, mirrors)
    if any(mirror.command for mirror in mirrors):
        git.run("add", "--force", "--", git.literal(LOCK))
    after = staging.entries(mirrors)
    changed = sorted(p for p in before.keys() | after.keys() if before.get(p) != after.get(p))
    say(f"Staged {some(changed, 10)}" if changed else "All of it was staged already.")
    still_staged = {blob for _, blob in after.values()}
    displaced = {
        path: entry[1]
        for path in changed
        if (entry := before.get(path))
        and entry != head.entry(path)
        and entry[1] not in still_staged
    }
    if displaced:
        say(f"What was staged before for {some(list(displaced))} is in {salvage.keep(displaced)}")


def _sync_or_restore(
    checkout: Checkout, mirrors: list[Mirror], salvage: Salvage, head: Tree
) -> list[str]:
    stops = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
    ]
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        return _sync(checkout, mirrors, salvage)
    except BaseException:
        for stop in stops:  # a second Ctrl-C must not cut the restoring short
            signal.signal(stop, signal.SIG_IGN)
        salvage.undo()
        say("The mirrors were restored.")
        raise
    finally:
        if kept := salvage.finish(head):
            say(f"Saved {count(len(kept), 'file')} that HEAD does not hold in {salvage.folder}:")
            say(f"  {some(kept, 10)}")


def _sync(checkout: Checkout, mirrors: list[Mirror], salvage: Salvage) -> list[str]:
    root = checkout.root
    skipped = []
    for mirror in mirrors:
        sharing = [other for other in mirrors if other.command == mirror.command]
        if not mirror.command:
            skipped += mirror.copy(salvage)
        elif mirror is sharing[0]:
            # Said beforehand, for the one case that cannot be undone: being killed outright.
            say(f"Generating {mirror.path}; meanwhile its files are in {salvage.folder}")
            sys.stdout.flush()
            generate(root, sharing, salvage)
    if generated := [mirror for mirror in mirrors if mirror.command]:
        files = {
            path: entry
            for path, entry in staging.as_staged(root, generated).items()
            if any(below(mirror.source, path) is not None for mirror in generated)
            or not is_hand_written(path, checkout.settings.mirrors)
        }
        writing.replace(writing.writable(root, LOCK), render_lock(files).encode())
    return skipped
