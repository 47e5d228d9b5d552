"""Every rule, in one process."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, prog="contracts"), argv)
