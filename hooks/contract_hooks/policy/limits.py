"""How much input a rule accepts. Past a limit the run is refused, never passed."""

from contract_hooks.errors import CannotCheck

MAX_BYTES = 64 * 1024 * 1024
MAX_DEPTH = 200


def check_size(path: str, size: int, what: str = "the file") -> None:
    if size > MAX_BYTES:
        raise CannotCheck(
            f"{path}: {what} is over the limit of 64 MiB; split it into smaller files"
        )


def too_deep(path: str) -> CannotCheck:
    return CannotCheck(f"{path}: nesting is over the limit of {MAX_DEPTH} levels; flatten it")
