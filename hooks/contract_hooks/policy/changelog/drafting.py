"""Write a new entry, and find its place in the file."""

from contextlib import suppress

from contract_hooks.policy.changelog.entries import UNRELEASED, Entry, Parsed, clock_time
from contract_hooks.policy.findings import Unreadable
from contract_hooks.policy.settings import BREADCRUMB, KEEP_A_CHANGELOG, Changelog
from contract_hooks.policy.tree import Tree, join

MANIFESTS: dict[str, list[tuple[str, ...]]] = {
    "package.json": [("version",)],
    "pyproject.toml": [("project", "version"), ("tool", "poetry", "version")],
    "Cargo.toml": [("package", "version"), ("workspace", "package", "version")],
}
_END_LINES = 100


def breadcrumb(version: str, now: int, author: str, summary: str) -> str:
    author = " ".join(author.replace(":", " ").split())
    return f"- v{version.lstrip('vV')} {clock_time(now):%Y-%m-%d %H:%M:%S} {author}: {summary}"


def current_version(tree: Tree, log: Changelog) -> str:
    """From the project's manifest, else the latest entry."""
    for manifest, locations in MANIFESTS.items():
        if tree.entry(path := join(log.folder, manifest)):
            from contract_hooks.policy.documents import parse

            with suppress(Unreadable):  # a broken manifest is not this rule's to report
                data = parse(path, tree.text(path)).data
                for location in locations:
                    value = data
                    for key in location:
                        value = value.get(key) if isinstance(value, dict) else None
                    if isinstance(value, str) and value.lstrip("v")[:1].isdigit():
                        return value.split()[0]
    if log_path := tree.find(log.path):
        newest, _ = _growing_end(tree.text(log_path))
        if newest and newest.plain[:1] in "vV":
            return newest.plain.split()[0]
    return "0.1.0"


def _growing_end(text: str) -> tuple[Entry | None, bool]:
    """The first or the last dated entry, whichever is newer, and whether that is the last."""
    lines = text.split("\n")
    head = _dated(lines[:_END_LINES], 1) or _dated(lines, 1)
    skipped = max(0, len(lines) - _END_LINES)
    is_plain = skipped and "```" not in (end := "\n".join(lines[skipped:])) and "-->" not in end
    tail = (_dated(lines[skipped:], skipped + 1) if is_plain else []) or _dated(lines, 1)
    if not head:
        return None, False
    first, last = head[0], tail[-1]
    assert first.moment
    assert last.moment
    return (last, True) if last.moment > first.moment else (first, False)


def _dated(lines: list[str], first_line: int) -> list[Entry]:
    entries = Parsed("", "\n".join(lines), BREADCRUMB, first_line).entries
    return [entry for entry in entries if entry.moment]


def place(text: str, style: str, entry: str, section: str) -> tuple[int, list[str]]:
    """How many lines of `text` stand above the new ones, and the new ones."""
    lines = text.removesuffix("\n").split("\n") if text else []
    if style == KEEP_A_CHANGELOG:
        return _place_unreleased(text, lines, entry, section)
    newest, is_last = _growing_end(text)
    if newest:
        return newest.last_line if is_last else newest.line - 1, [entry]
    return len(lines), [*_gap(lines, len(lines)), entry]


def _gap(lines: list[str], index: int) -> list[str]:
    """What must come before a new block at `index`."""
    if not lines:
        return ["# Changelog", ""]
    return [""] if index and lines[index - 1].strip() else []


def _place_unreleased(
    text: str, lines: list[str], entry: str, section: str
) -> tuple[int, list[str]]:
    parsed = Parsed("", text, KEEP_A_CHANGELOG)
    versions = [heading for heading in parsed.headings if heading[3]]
    if parsed.entries:
        entry = lines[parsed.entries[0].line - 1].lstrip()[0] + entry[1:]
    level = versions[0][1] if versions else 2
    is_underlined = bool(versions) and not lines[versions[0][0] - 1].startswith("#")
    subsections = [heading for heading in parsed.headings if heading[1] > level and not heading[3]]
    # A file that sorts its entries under Added, Fixed and so on gets the same for this one.
    titled = [f"{'#' * (level + 1)} {section}", ""] if subsections and not is_underlined else []
    start = next((line for line, *_, version in versions if version == UNRELEASED), None)
    if start is None:
        at = versions[0][0] - 1 if versions else len(lines)
        heading = [f"{'#' * level} [Unreleased]"]
        if is_underlined:
            heading = ["Unreleased", lines[at + 1][0] * len("Unreleased")]
        return at, [*_gap(lines, at), *heading, "", *titled, entry, *([""] if versions else [])]
    end = next((h[0] for h in parsed.headings if h[0] > start and h[1] <= level), len(lines) + 1)
    inner = [heading for heading in subsections if start < heading[0] < end]
    if named := next((line for line, _, title, _ in inner if title.lower() == section.lower()), 0):
        start, end = named, next((line for line, *_ in inner if line > named), end)
        titled = []
    own = [each for each in parsed.entries if start < each.line < end]
    if own and not (titled and inner):
        return own[-1].last_line, [entry]
    at = own[-1].last_line if own else start + (not lines[start - 1].startswith("#"))
    is_tight = at < len(lines) and lines[at].strip()
    return at, ["", *titled, entry, *([""] if is_tight else [])]
