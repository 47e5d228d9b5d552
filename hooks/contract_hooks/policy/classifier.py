"""May this path be ordinary context? One answer for the hooks, `guard` and `context`."""

from contract_hooks.policy.settings import Mirrors
from contract_hooks.policy.tree import below

MIRROR = "generated_runtime_mirror_excluded"
OUTSIDE = "outside_repo_context_excluded"
RUNTIME_ROOT = ".spec-first"
RUNTIME_FOLDERS = {
    "audits": "runtime_audit_artifact_excluded",
    "governance": "runtime_governance_artifact_excluded",
    "workspace": "runtime_context_artifact_excluded",
    "app-audit": "runtime_context_artifact_excluded",
    "workflows": "runtime_context_artifact_excluded",
    "sessions": "runtime_context_artifact_excluded",
}
_HOST_SETTINGS = (".claude/settings.json", ".codex/config.toml", ".codex/hooks.json")


def classify(path: str | None, mirrors: Mirrors) -> str | None:
    """The code that excludes `path`, if any.

    `path` is canonical and relative to the repository, or None if it lies outside. A folder's
    path ends with a slash.
    """
    if path is None:
        return OUTSIDE
    return runtime_code(path) or (MIRROR if is_mirror(path, mirrors) else None)


def runtime_code(path: str) -> str | None:
    inner = below(RUNTIME_ROOT, path) if path.startswith(".") else None
    return RUNTIME_FOLDERS.get(inner.partition("/")[0].lower()) if inner else None


def is_hand_written(path: str, mirrors: Mirrors) -> bool:
    return path.lower() in _HOST_SETTINGS or mirrors.hand_written.match(path)


def is_mirror(path: str, mirrors: Mirrors) -> bool:
    return (
        (mirrors.generated.match(path) or is_paired(path, mirrors))
        and not is_hand_written(path, mirrors)
        and all(below(pair.source, path) is None for pair in mirrors.pairs)
    )


def is_paired(path: str, mirrors: Mirrors) -> bool:
    return any(below(pair.mirror, path) is not None for pair in mirrors.pairs)
