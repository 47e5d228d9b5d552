"""A changelog's text as entries and headings."""

import re
from collections.abc import Iterator

from contract_hooks.policy.changelog.entries import Entry
from contract_hooks.policy.settings import BREADCRUMB
from contract_hooks.policy.text import scan
from contract_hooks.policy.width import narrow

UNRELEASED = "unreleased"

_BULLETS = tuple(f"{indent}{mark}{gap}" for indent in ("", " ") for mark in "-*+" for gap in " \t")


class Heading:
    def __init__(self, line: int, level: int, title: str, underline: str = "") -> None:
        self.line = line
        self.level = level
        self.title = title
        self.underline = underline
        self.version: str | None = None


class Parsed:
    """Part or all of a changelog. `strays` are bullets that are no entry."""

    def __init__(self, path: str, text: str, style: str, first_line: int = 1) -> None:
        self.entries: list[Entry] = []
        self.strays: list[Entry] = []
        self.headings: list[Heading] = []
        release: Heading | None = None
        for block in _blocks(path, text, first_line):
            if isinstance(block, Entry):
                block.version = release.version if release else None
                counts = (self.entries or block.is_breadcrumb) if style == BREADCRUMB else release
                (self.entries if counts else self.strays).append(block)
            elif style != BREADCRUMB:
                is_inside = release is not None and block.level > release.level
                # Under Unreleased, "### Python 3.13" is a topic.
                if not (is_inside and release and release.version == UNRELEASED):
                    block.version = _version(block.title)
                if block.version or not is_inside:
                    release = block if block.version else None
                self.headings.append(block)

    @property
    def releases(self) -> set[str]:
        return {each.version for each in self.headings if each.version} - {UNRELEASED}


def _version(title: str) -> str | None:
    title = narrow(title[:200]).lower()
    if re.match(r"\W*(?:unreleased|未发布|upcoming|next release)", title):
        return UNRELEASED
    # One word may come first: "Version 1.2", "my-package 1.2.0", "@scope/name@1.2.0".
    number = re.match(r"\W*(?:[^\s\d]+[ @]\W*)?v?(\d+(?:\.\d+|-\d\d-\d\d)[\w.+-]*)", title)
    return number.group(1) if number else None


def _blocks(path: str, text: str, first_line: int) -> Iterator[Entry | Heading]:
    lines = [*scan(text), ("", True)]
    underlines = ["="]
    index = 0
    while index < len(lines) - 1:
        line, is_prose = lines[index]
        if is_prose and line.startswith(_BULLETS):
            end, more = _continuation(lines, index)
            entry = Entry(path, first_line + index, "\n".join([line.lstrip()[1:].lstrip(), *more]))
            entry.last_line = first_line + end
            index = end
            yield entry
        elif is_prose and (level := _hashes(line)):
            yield Heading(first_line + index, level, line[level:].strip())
        elif is_prose and _is_underlined(lines, index):
            mark = lines[index + 1][0][0]
            if mark not in underlines:  # as in reStructuredText, each new kind is a level deeper
                underlines.append(mark)
            yield Heading(first_line + index, underlines.index(mark) + 1, line, mark)
        index += 1


def _continuation(lines: list[tuple[str, bool]], start: int) -> tuple[int, list[str]]:
    """The indented or wrapped lines of the bullet at `start`, and the index of its last line."""
    end, more = start, []
    for index in range(start + 1, len(lines)):
        line, is_prose = lines[index]
        if not line:
            continue
        if is_prose and line.startswith(_BULLETS):
            break
        if line[0] not in " \t":
            is_text = is_prose and not (_hashes(line) or _is_rule(line))
            if index > end + 1 or not is_text or _is_underlined(lines, index):
                break
        end = index
        more.append(line)
    return end, more


def _hashes(line: str) -> int:
    """The level of a `#` heading, else 0. "#12" is an issue's number; "##1.0" lacks its space."""
    level = len(line) - len(line.lstrip("#"))
    return level if level > 1 or line[1:2] in " \t\u3000[" else 0


def _is_rule(line: str) -> bool:
    return len(line) >= 3 and line[0] in "=-~^" and not line.strip(line[0])


def _is_underlined(lines: list[tuple[str, bool]], index: int) -> bool:
    line = lines[index][0]
    return line[:1] not in " \t" and not _is_rule(line) and _is_rule(lines[index + 1][0])
