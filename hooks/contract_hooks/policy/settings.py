"""Everything that the configuration can say, with its defaults."""

from contract_hooks.policy.codes import CODES, RULES, UNCONDITIONAL
from contract_hooks.policy.table import Table
from contract_hooks.policy.tree import Tree, below, parent
from contract_hooks.policy.wording import quote

BREADCRUMB = "breadcrumb"
KEEP_A_CHANGELOG = "keep-a-changelog"
DEFAULT_CHANGELOG = "CHANGELOG.md"
GENERATED = ("/.claude/", "/.codex/", "/.agents/skills/")
LOCK = ".contract-hooks.lock"
WAIVERS = ".contract-waivers"

_EXEMPT = ("/docs/", "!/docs/contracts/", "!/docs/standards/", "ROLE.md", "TECH.md")
_ALERT_KEYWORDS = ("冲突", "矛盾", "critical", "break", "违规", "断裂")


class Changelog:
    KEYS = ("path", "covers", "style", "since", "exempt", "user-visible", "archives", "max-length")

    def __init__(self, table: Table) -> None:
        self.path = table.path("path", DEFAULT_CHANGELOG)
        self.folder = table.folder("covers", parent(self.path))
        self.style = table.choice("style", (BREADCRUMB, KEEP_A_CHANGELOG))
        self.since = table.text("since", "")
        self.exempt = table.patterns("exempt", _EXEMPT)
        self.user_visible = table.patterns("user-visible")
        self.archives = table.patterns("archives")
        self.max_length = table.whole_number("max-length", 800)

    def is_archive(self, path: str) -> bool:
        inner = below(self.folder, path) if self.archives else None
        return bool(inner and self.archives.match(inner)) and path.lower() != self.path.lower()


class Pair:
    KEYS = ("source", "mirror", "command")

    def __init__(self, table: Table) -> None:
        self.declaration = table.data
        self.source = table.path("source")
        self.mirror = table.path("mirror")
        self.command = table.texts("command")
        if "command" in table and not (self.command and self.command[0]):
            raise table.error("command", "must name a program")
        if overlap(self.source, self.mirror):
            raise table.error("mirror", f"{quote(self.mirror)} overlaps its source")


def overlap(one: str, other: str) -> bool:
    return below(one, other) is not None or below(other, one) is not None


class Mirrors:
    KEYS = ("generated", "hand-written", "regenerate", "pairs")

    def __init__(self, table: Table) -> None:
        self.generated = table.patterns("generated", GENERATED)
        self.hand_written = table.patterns("hand-written")
        self.regenerate = table.text("regenerate", "spec-first init")
        self.pairs = [Pair(pair) for pair in table.tables("pairs", Pair.KEYS)]
        for index, pair in enumerate(self.pairs):
            if any(overlap(pair.mirror, other.mirror) for other in self.pairs[:index]):
                raise table.error("pairs", f"{quote(pair.mirror)} overlaps another pair's mirror")


class Reference:
    """The values at `pointer` must be among those at `target` in `file` ("" for the same file)."""

    def __init__(self, pointer: str, file: str, target: str) -> None:
        self.pointer = pointer
        self.file = file
        self.target = target


class Registry:
    KEYS = ("path", "schema", "preset", "matrix", "known", "unique", "references")

    def __init__(self, table: Table) -> None:
        self.declaration = table.data
        self.path = table.path("path")
        self.schema = table.path("schema") if "schema" in table else ""
        self.preset = table.choice("preset", ("modality-contracts",)) if "preset" in table else ""
        self.matrix = table.path("matrix") if "matrix" in table else ""
        self.unique = [_pointer(table, "unique", pointer) for pointer in table.texts("unique")]
        self.references = [_reference(item) for item in table.tables("references", ("from", "to"))]
        if self.schema and self.preset:
            raise table.error("", "has both schema and preset; keep one")
        if not (self.schema or self.preset or self.unique or self.references):
            raise table.error("", "checks nothing; give it a schema or a preset")
        for key in ("matrix", "known"):
            if key in table and not self.preset:
                raise table.error(key, 'needs preset = "modality-contracts"')
        self.known: dict[str, list[str]] = {}
        if "known" in table:
            from contract_hooks.policy.registry.preset import vocabularies

            known = table.table("known", vocabularies(self.preset), "field")
            self.known = {field: known.texts(field) for field in known.data}


def _pointer(table: Table, key: str, pointer: str) -> str:
    if not pointer.startswith("/"):
        raise table.error(key, f'{quote(pointer)} must be a JSON pointer, such as "/tools/*/id"')
    return pointer


def _reference(table: Table) -> Reference:
    to = table.text("to")
    file, _, target = to.partition("#") if "#" in to else ("", "", to)
    return Reference(
        _pointer(table, "from", table.text("from")),
        file and table.inside("to", file),
        _pointer(table, "to", target),
    )


class Packs:
    KEYS = (
        "paths",
        "context_ranker_enabled",
        "context_ranker_recency_weight",
        "context_ranker_frequency_weight",
        "context_ranker_hook_bonus",
        "context_ranker_length_bonus_cap",
        "context_ranker_alert_critical_keywords",
        "context_compact_text_enabled",
        "context_compact_min_budget",
        "context_compact_head_ratio",
        "context_reader_signal_enabled",
        "context_genre_profile_enabled",
        "context_genre_profile_max_refs",
        "context_genre_profile_max_genres",
        "context_genre_profile_support_composite",
        "context_writing_guidance_enabled",
        "context_writing_guidance_max_items",
        "context_writing_checklist_enabled",
        "context_writing_checklist_min_items",
        "context_writing_checklist_max_items",
        "context_dynamic_budget_early_chapter",
        "context_dynamic_budget_late_chapter",
    )

    def __init__(self, table: Table) -> None:
        self.paths = table.patterns("paths", ("/.webnovel/context_snapshots/",))
        self.ranked = table.flag("context_ranker_enabled")
        # Only the weights that are configured: a pack's own stand in for the others.
        self.weights = {
            weight: table.number(f"context_ranker_{weight}", 0)
            for weight in ("recency_weight", "frequency_weight", "hook_bonus")
            if f"context_ranker_{weight}" in table
        }
        self.length_cap = table.number("context_ranker_length_bonus_cap", 0.2)
        self.alert_keywords = table.texts("context_ranker_alert_critical_keywords", _ALERT_KEYWORDS)
        self.compact = table.flag("context_compact_text_enabled")
        self.min_budget = table.whole_number("context_compact_min_budget", 120)
        self.head_ratio = table.number("context_compact_head_ratio", 0.65, most=1)
        self.enabled = {
            part: table.flag(f"context_{part}_enabled")
            for part in ("reader_signal", "genre_profile", "writing_guidance", "writing_checklist")
        }
        self.max_hints = table.whole_number("context_genre_profile_max_refs", 8)
        self.max_genres = table.whole_number("context_genre_profile_max_genres", 2)
        if not table.flag("context_genre_profile_support_composite"):
            self.max_genres = 1
        self.max_guidance = table.whole_number("context_writing_guidance_max_items", 6)
        self.min_checklist = table.whole_number("context_writing_checklist_min_items", 3)
        self.max_checklist = table.whole_number("context_writing_checklist_max_items", 6)
        self.early_chapter = table.whole_number("context_dynamic_budget_early_chapter", 30)
        self.late_chapter = table.whole_number("context_dynamic_budget_late_chapter", 120)


class Settings:
    KEYS = ("rules", "exclude", "severity", "changelogs", "mirrors", "roles", "registries", "packs")

    def __init__(self, file: str, data: object, origin: Tree) -> None:
        table = Table(file, "", data, self.KEYS)
        self.file = file
        self.origin = origin  # where the configuration came from; schemas are read there too
        self.rules = [table.one_of("rules", rule, RULES) for rule in table.texts("rules", RULES)]
        self.exclude = table.patterns("exclude")
        severity = table.table("severity", CODES, "code")
        self._severity = {
            code: severity.choice(code, ("error", "warning", "off")) for code in severity.data
        }
        self.changelogs = sorted(
            (Changelog(log) for log in table.tables("changelogs", Changelog.KEYS, [{}])),
            key=lambda log: -len(log.folder),  # so that the first above a file is the nearest
        )
        if len({log.folder.lower() for log in self.changelogs}) < len(self.changelogs):
            raise table.error("changelogs", "two changelogs cover the same folder; keep one")
        self.mirrors = Mirrors(table.table("mirrors", Mirrors.KEYS))
        self.specs = table.table("roles", ("specs",)).folder("specs", "specs")
        self.registries = [Registry(item) for item in table.tables("registries", Registry.KEYS)]
        self.finds_registries = table.data.get("registries") != []
        self.packs = Packs(table.table("packs", Packs.KEYS))

    def severity(self, code: str) -> str:
        chosen = self._severity.get(code)
        if chosen is None or code == UNCONDITIONAL or (code, chosen) == ("policy_changed", "off"):
            return CODES[code].severity
        return chosen
