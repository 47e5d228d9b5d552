"""The role contract's own checker, on files on disk."""

from contract_hooks.commands import check_roles
from contract_hooks.process import run


def main(argv: list[str] | None = None) -> int:
    return run(check_roles.main, argv)
