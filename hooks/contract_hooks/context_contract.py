"""Context packs follow Context Contract v2."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, rule="packs", prog="context-contract"), argv)
