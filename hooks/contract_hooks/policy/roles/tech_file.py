"""TECH.md as its direction and the decisions recorded about it."""

import re
from datetime import date

from contract_hooks.policy.markdown import Block, Markdown
from contract_hooks.policy.roles import cells
from contract_hooks.policy.width import narrow

_TITLES = {
    "Non-goals": "nongoals?|非目标",
    "Goals": "goals?|目标",
    "Approach": "(?:proposed|technical)?approach|(?:技术)?方案",
    "Approval": "(?:direction)?approvals?|方向确认|(?:方向)?批准|审批",
}
_TITLE_WORD = "|".join(_TITLES.values())
_TITLE = re.compile(f"[0-9一二三四五六七八九十]*(?:(?:{_TITLE_WORD})(?:and|与|和|及)?){{1,4}}")
_DECISION = re.compile(r"(?:方向(?:确认|批准)?|direction(?: approval)?)\W{0,3}:(.*)")
_REJECTED = re.compile(
    r"\W*(?:不通过|未通过|不批准|拒绝|驳回|撤回|not approved|rejected|revoked|withdrawn)"
)
_APPROVED = re.compile(r"\W*(?:已?通过|已?批准|approved\b)(?!\s*(?:[/|?]|or\b|或|与否))")
_WHEN = re.compile(r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)(?:[日 t]{1,3}(\d\d?):(\d\d))?")
_APPROVER = re.compile(r"(?:(?:确认人|批准人|approver) ?:|\bby\b:?)([^,;)]*)")


class Decision:
    """One line of the Approval section."""

    def __init__(self, line: int, text: str, *, is_approval: bool) -> None:
        self.line = line
        self.text = text
        self.is_approval = is_approval
        self.date: date | None = None
        self.time: tuple[int, int] | None = None
        if when := _WHEN.search(text):
            try:
                self.date = date(int(when[1]), int(when[2]), int(when[3]))
            except ValueError:
                self.date = None
            self.time = (int(when[4]), int(when[5])) if when[4] else None
        approver = _APPROVER.search(_WHEN.sub(",", text))
        self.approver = re.sub(r" (?:on|at)$", "", approver[1].strip()) if approver else ""
        self.signature = self.date, self.time, cells.identity(self.approver)


class TechFile:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.direction: dict[str, str] = {}  # each section's text, without its white space
        self.lines: dict[str, int] = {}
        self.decisions: list[Decision] = []
        markdown = Markdown(text)
        sections = [
            (title, heading, markdown.section(index))
            for index, heading in markdown.headings()
            if (title := _title(heading, is_first=index == 0))
        ]
        approval = {
            block: None
            for title, heading, blocks in sections
            if title == "Approval"
            for block in (heading, *blocks)
        }
        for title, heading, blocks in sections:
            self.lines.setdefault(title, heading.line)
            if title != "Approval":
                content = "".join(_wording(block) for block in blocks if block not in approval)
                self.direction[title] = self.direction.get(title, "") + content
        for block in approval:
            if block.kind in ("text", "row"):
                self._read_decisions(block)

    def _read_decisions(self, block: Block) -> None:
        source = ":".join(block.cells) if block.kind == "row" else block.text
        for number, line in enumerate(source.split("\n"), block.line):
            if found := _DECISION.search(cells.plain(line)):
                is_approval = _APPROVED.match(found[1]) is not None
                if is_approval or _REJECTED.match(found[1]):
                    self.decisions.append(Decision(number, found[1], is_approval=is_approval))

    @property
    def last_decision(self) -> Decision | None:
        """The latest by date where all are dated, since a list may run either way."""
        decisions = [each for each in self.decisions if each.date or not each.is_approval]
        if all(each.date for each in decisions):
            timed = all(each.time for each in decisions)
            decisions.sort(key=lambda each: (each.date, each.time if timed else ()))
        return decisions[-1] if decisions else None

    @property
    def approval(self) -> Decision | None:
        last = self.last_decision
        return last if last and last.is_approval else None

    def times_recorded(self, approval: Decision) -> int:
        """More than once, if the same person approved again on the same day."""
        return sum(d.is_approval and d.signature == approval.signature for d in self.decisions)


def _title(heading: Block, *, is_first: bool) -> str | None:
    word = cells.letters(heading.text[:100])
    if not _TITLE.fullmatch(word):
        return None
    title = next(title for title, spelling in _TITLES.items() if re.search(spelling, word))
    is_document_title = is_first and heading.level == 1 and title == "Approach"
    return None if is_document_title else title


def _wording(block: Block) -> str:
    """Rewrapping a paragraph or ticking a box does not change the direction."""
    text = narrow(block.text).casefold()
    return "".join(re.sub(r"^\[[ x]\]", "", text).split())
