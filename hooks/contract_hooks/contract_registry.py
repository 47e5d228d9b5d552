"""Registries match their schema, with unique keys and known references."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, rule="registry", prog="contract-registry"), argv)
