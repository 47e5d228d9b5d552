"""A spec declares who writes, implements and verifies it, and they keep to their roles."""

from collections.abc import Iterator

from contract_hooks.policy.change import Change
from contract_hooks.policy.findings import Finding
from contract_hooks.policy.settings import Settings
from contract_hooks.policy.tree import below, parent

ROLE_FILE = "ROLE.md"
TECH_FILE = "TECH.md"
_ENDINGS = ("/role.md", "/tech.md")


def check(change: Change, settings: Settings) -> Iterator[Finding]:
    specs: dict[str, list[str]] = {}
    for path in change.touched:
        if path[-8:].lower() in _ENDINGS and below(settings.specs, parent(path)):
            specs.setdefault(parent(path), []).append(path)
    # A spec that moved is known by its ROLE.md, and keeps its approved direction.
    moved_from = {
        base.entry(path): folder
        for folder, paths in specs.items()
        for path in paths
        if change.touched[path] is None and path.lower().endswith("/role.md")
        for base in change.bases
        if base.entry(path)
    }
    for folder, touched in sorted(specs.items()):
        if change.concerns(touched):
            from contract_hooks.policy.roles.rule import check_spec

            origins = (moved_from.get(change.touched[path]) for path in touched)
            yield from check_spec(change, folder, next(filter(None, origins), folder))
