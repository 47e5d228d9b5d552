"""The lock: the blob ids that source and mirror had when `mirrors sync` last ran a command."""

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.findings import Unreadable
from contract_hooks.policy.settings import LOCK
from contract_hooks.policy.tree import Entry
from contract_hooks.policy.wording import quote, store_path, stored_path

_HEADER = "# Written by `contract-hooks mirrors sync`. After a merge conflict, run that again."
_VERSION = "version 1"


def render_lock(files: dict[str, Entry]) -> str:
    # The blank lines let git merge changes to neighbouring files.
    records = (f"{store_path(path)}: {' '.join(files[path])}" for path in sorted(files))
    return "\n\n".join([f"{_HEADER}\n{_VERSION}", *records]) + "\n"


def parse_lock(text: str) -> dict[str, Entry]:
    stripped = enumerate((line.strip() for line in text.split("\n")), 1)
    lines = [(number, line) for number, line in stripped if line and line != _HEADER]
    version = lines[0][1] if lines else ""
    if version != _VERSION and version.startswith("version "):
        raise CannotCheck(f"{LOCK}: format {quote(version)} is unknown; upgrade contract-hooks")
    if version != _VERSION:
        raise Unreadable(LOCK, "the format version is missing", "write the lock again", 1)
    files = {}
    for number, line in lines[1:]:
        try:
            path, rest = stored_path(line, ":")
            _, mode, object_id = rest.split()
        except ValueError:
            raise Unreadable(LOCK, "this is no record", "write the lock again", number) from None
        files[path] = mode, object_id
    return files
