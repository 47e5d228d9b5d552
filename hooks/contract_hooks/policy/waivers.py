"""Waiver files: lines of `CODE PATH: reason` that hold for the change that adds the file."""

from collections.abc import Iterable, Iterator, Sequence

from contract_hooks.policy.change import Change
from contract_hooks.policy.classifier import RUNTIME_FOLDERS
from contract_hooks.policy.codes import UNCONDITIONAL
from contract_hooks.policy.findings import Finding, Unreadable
from contract_hooks.policy.settings import WAIVERS
from contract_hooks.policy.tree import Diff, Tree, below
from contract_hooks.policy.wording import store_path, stored_path


def render_waiver(code: str, paths: Iterable[str], reason: str) -> str:
    return "".join(f"{code} {store_path(path)}: {' '.join(reason.split())}\n" for path in paths)


def apply_waivers(change: Change, findings: Sequence[Finding]) -> list[Finding]:
    """Mark the waived findings, and return one for each new waiver that cannot be read."""
    files = [(change.tree, file) for file in _added(change.diffs[0], change.bases)]
    own_files = len(files)
    if any(finding.code in RUNTIME_FOLDERS.values() for finding in findings):
        # Artifacts are sought in every outgoing commit, so those commits' waivers count too.
        for commit in change.outgoing:
            files += [(commit.tree, file) for file in _added(commit.own, commit.parents)]
    waivers: dict[tuple[str, str], tuple[str, str]] = {}
    unreadable = []
    for index, (tree, file) in enumerate(files):
        try:
            for code, path, reason in parse_waiver(tree.text(file)):
                if index < own_files or code in RUNTIME_FOLDERS.values():
                    waivers.setdefault((code, path), (file, reason))
        except Unreadable as error:
            if index < own_files:
                unreadable.append(error.finding())
    for finding in findings:
        if finding.code != UNCONDITIONAL:
            finding.waiver = waivers.get((finding.code, finding.path))
    return unreadable


def _added(diff: Diff, bases: Sequence[Tree]) -> list[str]:
    return [
        path
        for path, entry in diff.items()
        if entry and below(WAIVERS, path) and not any(base.entry(path) for base in bases)
    ]


def parse_waiver(text: str) -> Iterator[tuple[str, str, str]]:
    for line in text.split("\n"):
        code, _, rest = line.strip().partition(" ")
        rest = rest.lstrip()
        try:
            path, rest = stored_path(rest, ":" if ":" in rest.partition("：")[0] else "：")
        except ValueError:
            continue
        if rest[:1] in (":", "：") and (reason := rest[1:].strip()):
            yield code.lower(), path, reason
