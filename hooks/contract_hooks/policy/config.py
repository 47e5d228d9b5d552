"""Find and parse the configuration in a tree, and tell what a change does to it."""

from collections.abc import Iterator
from functools import lru_cache

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.change import Change
from contract_hooks.policy.findings import Finding
from contract_hooks.policy.settings import Pair, Registry, Settings
from contract_hooks.policy.tree import Tree
from contract_hooks.policy.wording import unknown

CONFIG = ".contract-hooks.toml"
_PYPROJECT = "pyproject.toml"
_SECTION = "contract-hooks"


def load(tree: Tree) -> Settings:
    file, data = stored(tree) or (CONFIG, {})
    return Settings(file, data, tree)


def stored(tree: Tree) -> tuple[str, object] | None:
    """The configuration's file and content, if the tree has any."""
    if file := tree.find(CONFIG):
        return file, _parse(tree, file)
    file = tree.resolve(_PYPROJECT)
    if not file or not tree.entry(file):
        return None
    # Most of these files have no section of ours, and their faults are not ours to report.
    content = tree.read(file).lower().replace(b"_", b"-").replace(b"\0", b"")
    if _SECTION.encode() not in content:
        return None
    tools = _parse(tree, file).get("tool")
    for key, data in tools.items() if isinstance(tools, dict) else ():
        if key.lower() == _SECTION:
            return file, data
        if key.lower().replace("_", "-") == _SECTION:
            raise CannotCheck(f"{file}: tool: {unknown('key', key, [_SECTION])}")
    return None


def _parse(tree: Tree, file: str) -> dict[str, object]:
    from contract_hooks.policy.documents.toml_text import parse_toml

    return parse_toml(file, tree.text(file))


def _edits_config_files(change: Change) -> bool:
    files = {tree.spelling(CONFIG) for tree in (change.tree, *change.bases)}
    files |= {_PYPROJECT, change.tree.resolve(_PYPROJECT) or _PYPROJECT}
    return any(file in diff for diff in change.diffs for file in files)


def policy_changes(change: Change) -> Iterator[Finding]:
    if change.whole or not _edits_config_files(change):
        return
    now = _identity(change.tree)
    before = [_identity(base) for base in change.bases]
    if now not in before:
        yield Finding(
            "policy_changed",
            next(state[0] for state in (now, *before) if state),
            None,
            "this change edits the configuration of contract-hooks",
            "nothing, if that is intended; make sure that a reviewer sees it",
        )


def _identity(tree: Tree) -> tuple[str, object] | None:
    if file := tree.find(CONFIG):
        return file, tree.entry(file)
    try:
        return stored(tree)
    except CannotCheck:
        return _PYPROJECT, tree.entry(_PYPROJECT)


def newly_declared(change: Change, item: Pair | Registry) -> list[int]:
    """The indexes of the bases to whose configuration this change adds `item`."""
    if not _edits_config_files(change) or item.declaration not in _declarations(change.tree):
        return []
    bases = enumerate(change.bases)
    return [index for index, base in bases if item.declaration not in _declarations(base)]


@lru_cache(maxsize=4)
def _declarations(tree: Tree) -> list[dict[str, object]]:
    try:
        settings = load(tree)
    except CannotCheck:
        return []  # a broken configuration enforced nothing
    items: list[Pair | Registry] = [*settings.mirrors.pairs, *settings.registries]
    return [item.declaration for item in items]
