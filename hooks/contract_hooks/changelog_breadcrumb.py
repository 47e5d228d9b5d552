"""A source change needs a changelog entry, and no old entry may be lost."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, rule="changelog", prog="changelog-breadcrumb"), argv)
