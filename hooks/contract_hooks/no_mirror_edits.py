"""Generated mirrors are not edited by hand and follow their source."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, rule="mirrors", prog="no-mirror-edits"), argv)
