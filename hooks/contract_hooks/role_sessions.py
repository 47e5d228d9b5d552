"""A spec declares its roles, and its verifier is not the author's session."""

from functools import partial

from contract_hooks.commands import check
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(partial(check.main, rule="roles", prog="role-sessions"), argv)
