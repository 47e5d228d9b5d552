"""Every source change leaves a breadcrumb, and no breadcrumb is lost."""

from collections.abc import Iterator

from contract_hooks.policy.change import Change
from contract_hooks.policy.changelog.coverage import Coverage
from contract_hooks.policy.findings import Finding
from contract_hooks.policy.settings import Settings


def check(change: Change, settings: Settings) -> Iterator[Finding]:
    coverage = Coverage(change, settings)
    for log in settings.changelogs:
        if change.whole or change.inner_merges or coverage.is_edited(log) or coverage.unlogged(log):
            from contract_hooks.policy.changelog.rule import check_changelog

            yield from check_changelog(change, log, coverage)
