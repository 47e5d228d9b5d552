"""Record a session in ROLE.md, leaving the rest of the file as it is."""

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.roles import cells
from contract_hooks.policy.roles.role_file import (
    BOUNDARY,
    HEADER,
    ROLES,
    RoleFile,
    Row,
    same_session,
)
from contract_hooks.policy.wording import quote

_OTHER_BOUNDARIES = (
    "- The author does not approve the direction.",
    "- The implementer does not change the direction.",
)


class SharedSession(Exception):
    """The claim would make one session both author and verifier."""


def claim(path: str, text: str, role: str, who: str, session: str, committed: RoleFile) -> str:
    for option, value in (("--who", who), ("--session", session)):
        if cells.is_placeholder(value) or not value.isprintable():
            raise CannotCheck(f"{option} {quote(value)} is a placeholder, or not one line of text")
    lines = _completed(path, text).split("\n")
    roles = RoleFile(path, "\n".join(lines))
    sessions = frozenset(cells.identities(session, ",;、"))
    authors = roles.of("author") + committed.of("author")
    rivals = {"verifier": authors, "author": roles.of("verifier")}.get(role, [])
    for rival in rivals:
        if same_session(rival.sessions, sessions):
            raise SharedSession(f"{path}: the session {quote(session)} is the {rival.role}'s")
    rows = roles.of(role)
    reusable = [
        row
        for row in rows
        if not row.sessions
        or same_session(row.sessions, sessions)
        or (role == "verifier" and any(same_session(row.sessions, a.sessions) for a in authors))
    ]
    row = reusable[0] if reusable else rows[-1]
    started = (
        "in progress" if row.block.text.isascii() or "not started" in row.block.text else "进行中"
    )
    values = {"who": who, "session": session}
    if not (row.has_started and reusable):
        values["status"] = started
    written = _render(row, values, lines[row.line - 1])
    if role == "author" and not reusable:
        lines.insert(row.line, written)  # the earlier session must stay barred from verifying
    else:
        lines[row.line - 1] = written
    return "\n".join(lines)


def _completed(path: str, text: str) -> str:
    """`text` with a row for every role, and the boundary."""
    text = text if text.strip() else "# Roles\n"
    roles = RoleFile(path, text)
    lines = text.removesuffix("\n").split("\n")
    missing = [role for role in ROLES if not roles.of(role)]
    waiting = {"who": "unassigned", "session": "unassigned", "status": "not started"}
    if roles.rows:
        last = roles.rows[-1]
        rows = [_render(last, {"role": role, **waiting}, "", blank=True) for role in missing]
        lines[last.line : last.line] = rows
    else:
        lines += [
            "",
            *HEADER,
            *(f"| {role} | {' | '.join(waiting.values())} |" for role in missing),
        ]
    if not roles.states_boundary():
        lines += ["", "## Boundaries", "", *_OTHER_BOUNDARIES, BOUNDARY]
    return "\n".join(lines) + "\n"


def _render(row: Row, values: dict[str, str], old_line: str, *, blank: bool = False) -> str:
    updated = {row.columns[name]: value for name, value in values.items() if name in row.columns}
    texts = [updated.get(i, "" if blank else old) for i, old in enumerate(row.block.cells)]
    indent = old_line[: len(old_line) - len(old_line.lstrip(" >"))]
    return indent + "| " + " | ".join(text.replace("|", "\\|") for text in texts) + " |"
