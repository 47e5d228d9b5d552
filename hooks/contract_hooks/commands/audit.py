"""Judge every commit on its own, under today's policy, and sum up by code."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator

from contract_hooks.commands.arguments import Parser
from contract_hooks.commands.verdict import trusted_settings
from contract_hooks.errors import CannotCheck
from contract_hooks.policy import config
from contract_hooks.policy.change import Change
from contract_hooks.policy.findings import Finding, exit_status
from contract_hooks.policy.judge import judge
from contract_hooks.policy.settings import Settings
from contract_hooks.policy.tree import Tree
from contract_hooks.policy.wording import count
from contract_hooks.repo import git
from contract_hooks.repo.disk import Disk
from contract_hooks.repo.history import History
from contract_hooks.repo.repository import Repository
from contract_hooks.report import report


def main(argv: list[str]) -> int:
    parser = Parser("contract-hooks audit", __doc__, "", "v1.0..main", "HEAD~50.. --format json")
    parser.add_argument("revisions", nargs="*", metavar="REVISIONS", help="default: HEAD")
    parser.add_format()
    parser.add_policy_from()
    options = parser.parse_args(argv)
    repository = Repository()
    history = History(repository)
    if not options.revisions and repository.head is None:
        raise CannotCheck("there are no commits to audit")
    revisions = options.revisions or ["HEAD"]
    settings = trusted_settings(repository, options.policy_from) or _todays_settings(repository)
    total = history.count(revisions)
    tally = _Tally()
    changes = _with_progress(history.each_commit(revisions), total)
    report(tally.judged(changes, settings), options.format)
    if options.format == "text":
        tally.print(total)
    return int(tally.stopped > 0)


def _todays_settings(repository: Repository) -> Settings:
    """From the disk, so that a configuration can be tried before it is committed."""
    if root := git.answer("rev-parse", "--show-toplevel"):
        disk = Disk(root)
        if config.stored(disk):
            return config.load(disk)
    return config.load(repository.head.tree if repository.head else Tree())


def _with_progress(changes: Iterable[Change], total: int) -> Iterator[Change]:
    if not sys.stderr.isatty():
        yield from changes
        return
    from rich.console import Console
    from rich.progress import Progress

    # Findings go above the bar where both share a terminal, and stay in stdout where they do not.
    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as progress:
        yield from progress.track(changes, total, description="Auditing")


class _Tally:
    def __init__(self) -> None:
        self.stopped = 0
        self._findings: Counter[tuple[str, str]] = Counter()
        self._commits: Counter[tuple[str, str]] = Counter()

    def judged(self, changes: Iterable[Change], settings: Settings) -> Iterator[Finding]:
        for change in changes:
            try:
                findings = judge(change, settings)
            except CannotCheck as error:
                raise CannotCheck(f"commit {change.tree.commit_id}: {error}") from None
            self.stopped += exit_status(findings)
            kinds = [(finding.code, finding.label) for finding in findings]
            self._findings.update(kinds)
            self._commits.update(dict.fromkeys(kinds, 1))
            for finding in findings:
                finding.commit = change.tree.commit_id
                yield finding

    def print(self, total: int) -> None:
        if self._commits:
            from rich.console import Console
            from rich.table import Column, Table

            numbers = (Column(title, justify="right") for title in ("commits", "findings"))
            table = Table("code", "severity", *numbers, box=None, pad_edge=False)
            for kind, commits in self._commits.most_common():
                table.add_row(*kind, f"{commits:,}", f"{self._findings[kind]:,}")
            print()
            Console(width=100).print(table)
        print(f"{count(total, 'commit')} audited; {self.stopped:,} would have been stopped.")
