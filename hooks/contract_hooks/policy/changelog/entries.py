"""A changelog's text as entries, and an entry's text as its parts."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import cached_property

from contract_hooks.policy.settings import BREADCRUMB
from contract_hooks.policy.text import scan, without_code

UNRELEASED = "unreleased"
MARKER = "(user-visible)"

_BULLETS = tuple(f"{indent}{mark}{gap}" for indent in ("", " ") for mark in "-*+" for gap in " \t")
_STAMP = re.compile(r"(?:\S+\s+)??(\d{4}-\d\d-\d\d)(?:[ T]+(\d\d?:\d\d(?::\d\d)?))?")
_PREFIX = re.compile(r"[^\s():]{1,60} ?\([^()]{1,200}\)!?\*{0,2} ?:")
_LABEL = re.compile(
    r"(?:(?<![a-z])(?:verified|verification|tested|not run)|未?验证|未运行)[*_ ]{0,3}:", re.I | re.A
)
_DAY = timedelta(days=1)


def clock_time(seconds: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(seconds=min(max(seconds, 0), 2**37))


class Entry:
    """A top-level bullet with the lines that belong to it."""

    def __init__(self, path: str, line: int, text: str, version: str | None) -> None:
        self.path = path
        self.line = line
        self.last_line = line
        self.text = text
        self.version = version  # the heading above it, in keep-a-changelog style

    @cached_property
    def plain(self) -> str:
        """The text with full-width letters and punctuation as ASCII."""
        return unicodedata.normalize("NFKC", self.text)

    @property
    def is_breadcrumb(self) -> bool:
        """Whether it starts with a version or a date, however faulty the rest is."""
        start = unicodedata.normalize("NFKC", self.text[:24]).lower()
        if not start.removeprefix("v")[:1].isdigit():
            return _STAMP.match(start) is not None
        return start[0] == "v" or re.match(r"\d+[-./]\d", start) is not None

    @cached_property
    def _stamp(self) -> re.Match[str] | None:
        return _STAMP.match(self.plain) if self.version is None else None

    @property
    def stamp(self) -> str | None:
        """What places it in time: its timestamp, or the version that it stands under."""
        return " ".join(self._stamp.groups("")).strip() if self._stamp else self.version

    @cached_property
    def moment(self) -> datetime | None:
        if not self._stamp:
            return None
        date, time = self._stamp.groups("12:00")
        year, month, day, hour, minute, second, *_ = map(
            int, [*date.split("-"), *time.split(":"), "0"]
        )
        try:
            return datetime(year, month, day, hour, minute, second)
        except ValueError:
            return None

    def is_dated_near(self, times: list[int]) -> bool:
        moment = self.moment
        return moment is not None and any(abs(moment - clock_time(t)) <= _DAY for t in times)

    @cached_property
    def _author_and_summary(self) -> tuple[str, str]:
        if not self._stamp:
            return "", self.plain
        author, colon, summary = self.plain[self._stamp.end() :].partition(":")
        return (author.strip(), summary.strip()) if colon else ("", author.strip())

    @property
    def author(self) -> str:
        return self._author_and_summary[0]

    @property
    def summary(self) -> str:
        return self._author_and_summary[1]

    @cached_property
    def prefix(self) -> str:
        prefix = _PREFIX.match(self.summary)
        return prefix.group() if prefix else ""

    @cached_property
    def _label(self) -> re.Match[str] | None:
        return _LABEL.search(self.summary, len(self.prefix))

    @property
    def description(self) -> str:
        """The summary up to its verification label."""
        return self.summary[: self._label.start()] if self._label else self.summary

    @property
    def verification(self) -> str:
        return self.summary[self._label.end() :] if self._label else ""

    @property
    def has_marker(self) -> bool:
        return MARKER in without_code(self.plain).lower()


class Parsed:
    """Part or all of a changelog. `strays` are bullets that are no entry."""

    def __init__(self, path: str, text: str, style: str, first_line: int = 1) -> None:
        self.entries: list[Entry] = []
        self.strays: list[Entry] = []
        self.headings: list[tuple[int, int, str, str | None]] = []  # line, level, title, version
        version, version_level = None, 0
        for block in _blocks(path, text, first_line):
            if isinstance(block, Entry):
                block.version = version
                counts = (self.entries or block.is_breadcrumb) if style == BREADCRUMB else version
                (self.entries if counts else self.strays).append(block)
            elif style != BREADCRUMB:
                line, level, title = block
                named = heading_version(title)
                if version == UNRELEASED and level > version_level:
                    named = None  # "### Python 3.13" is a topic, not a release
                if named or level <= version_level:
                    version, version_level = named, level if named else 0
                self.headings.append((line, level, title, named))

    @property
    def releases(self) -> set[str]:
        return {version for *_, version in self.headings if version and version != UNRELEASED}


def heading_version(title: str) -> str | None:
    title = unicodedata.normalize("NFKC", title[:200]).lower()
    if re.match(r"\W*(?:unreleased|未发布|upcoming|next release)", title):
        return UNRELEASED
    # One word may come first: "Version 1.2", "my-package 1.2.0", "@scope/name@1.2.0".
    number = re.match(r"\W*(?:[^\s\d]+[ @])?\W*v?(\d+(?:\.\d+|-\d\d-\d\d)[\w.+-]*)", title)
    return number.group(1) if number else None


def _blocks(path: str, text: str, first_line: int) -> Iterator[Entry | tuple[int, int, str]]:
    """Bullets, and headings as (line, level, title), in order."""
    entry: Entry | None = None
    more: list[str] = []
    underlines = ["="]
    lines = [*scan(text), ("#", True)]  # the last heading closes the last entry
    for index, (line, is_prose) in enumerate(lines):
        if not line:
            continue
        number = first_line + index
        is_bullet = is_prose and line.startswith(_BULLETS)
        if entry and not is_bullet and line[0] in " \t":
            more.append(line)
            entry.last_line = number
            continue
        heading = _heading(lines, index, underlines) if is_prose and not is_bullet else None
        is_wrapped = is_prose and not is_bullet and not heading and not _is_rule(line)
        if entry and is_wrapped and number == entry.last_line + 1:
            more.append(line)
            entry.last_line = number
            continue
        if entry:
            if more:
                entry.text = "\n".join([entry.text, *more])
                more = []
            yield entry
        entry = Entry(path, number, line.lstrip()[1:].lstrip(), None) if is_bullet else None
        if heading and index < len(lines) - 1:
            yield number, *heading


def _is_rule(line: str) -> bool:
    return len(line) >= 3 and line[0] in "=-~^" and not line.strip(line[0])


def _heading(
    lines: list[tuple[str, bool]], index: int, underlines: list[str]
) -> tuple[int, str] | None:
    line = lines[index][0]
    title = line.lstrip("#")
    if title != line and (not title or title[0] in " \t\u3000[" or line.startswith("##")):
        return len(line) - len(title), title.strip()
    below = lines[index + 1][0]
    if line[0] in " \t" or _is_rule(line) or not _is_rule(below):
        return None
    if below[0] not in underlines:  # as in reStructuredText, each new kind is one level deeper
        underlines.append(below[0])
    return underlines.index(below[0]) + 1, line


def latest(entries: list[Entry]) -> list[Entry]:
    """The entries of the latest date."""
    last = max((entry.moment.date() for entry in entries if entry.moment), default=None)
    return [entry for entry in entries if entry.moment and entry.moment.date() == last]
