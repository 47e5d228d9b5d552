"""Work starts only on a direction that someone else approved, and the direction then stands."""

import re
from collections.abc import Iterable, Iterator

from contract_hooks.policy.change import Change
from contract_hooks.policy.clock import clock_time
from contract_hooks.policy.findings import Finding, Unreadable
from contract_hooks.policy.roles import cells
from contract_hooks.policy.roles.role_file import RoleFile
from contract_hooks.policy.roles.tech_file import Decision, TechFile
from contract_hooks.policy.tree import Tree
from contract_hooks.policy.wording import quote


def check_direction(change: Change, roles: RoleFile, tech: TechFile) -> Iterator[Finding]:
    today = clock_time(change.surroundings.now)
    line = f"- Direction: approved ({today:%Y-%m-%d %H:%M}, by <approver>)"
    if approval := tech.approval:
        yield from _approver_is_not_author(roles, tech, approval, line)
        yield from _direction_stands(change, tech, approval, line)
    elif started := [row for row in roles.rows if row.role != "author" and row.has_started]:
        rejection = tech.last_decision
        why = "the Approval section has no dated approval"
        if rejection:
            why = "the last decision on the direction is a rejection"
        elif "Approval" not in tech.lines:
            why = (
                "there is no Approval section" if change.tree.entry(tech.path) else "it is missing"
            )
        yield Finding(
            "direction_not_approved",
            tech.path,
            rejection.line if rejection else tech.lines.get("Approval"),
            f"the {started[0].role} has started ({roles.path}:{started[0].line}), but {why}",
            'have someone other than the author approve it, under "## Approval":',
            line,
        )


def _approver_is_not_author(
    roles: RoleFile, tech: TechFile, approval: Decision, line: str
) -> Iterator[Finding]:
    authors = roles.of("author")
    names = {name for row in authors for name in cells.identities(row.who, "/(),;、@")}
    sessions = {session for row in authors for session in row.sessions}
    # The first part is the name: "wang / claude" may approve the work of "lin / claude".
    approver = cells.identities(approval.approver, "/(@")
    words = {cells.identity(word) for word in re.split(r"[\s/(),;:]", approval.text)}
    if cells.is_placeholder(approval.approver) or not approver:
        message = "the approval does not name who approved"
    elif approver[0] in names or not sessions.isdisjoint({*approver, *words}):
        message = (
            f"the approver {quote(approval.approver)} is the author, or in the author's session"
        )
    else:
        return
    fix = "have someone other than the author approve, and replace the line with:"
    yield Finding("direction_self_approved", tech.path, approval.line, message, fix, line)


def _direction_stands(
    change: Change, tech: TechFile, approval: Decision, line: str
) -> Iterator[Finding]:
    def still_approved(trees: Iterable[Tree]) -> Iterator[tuple[Tree, TechFile | None]]:
        """Each tree with its version of the file, or None where that lacks this approval."""
        for tree in trees:
            version = _version(tree, tech)
            has_it = version.times_recorded(approval) >= tech.times_recorded(approval)
            yield tree, version if has_it else None

    approved = [(tree, version) for tree, version in still_approved(change.bases) if version]
    if any(version.direction == tech.direction for _, version in approved):
        return
    if approved:
        # An earlier commit may have changed the direction; this one may be putting it back.
        for tree, version in still_approved(
            change.surroundings.earlier_versions(approved[0][0], tech.path)
        ):
            if version is None:
                break
            if version.direction == tech.direction:
                return
            approved[0] = tree, version
    else:
        edits = (commit.tree for commit in reversed(change.commits) if tech.path in commit.own)
        approved = [(tree, version) for tree, version in still_approved(edits) if version][:1]
    for tree, version in approved[:1]:
        for title in dict.fromkeys([*tech.direction, *version.direction]):
            if tech.direction.get(title, "") != version.direction.get(title, ""):
                yield Finding(
                    "direction_changed",
                    tech.path,
                    tech.lines.get(title),
                    f"the {title} section changed after the approval at line {approval.line}",
                    f"restore it from {(tree.commit_id or '')[:12]} and put the detail in another "
                    'section, or have the new direction approved under "## Approval":',
                    line,
                )


def _version(tree: Tree, tech: TechFile) -> TechFile:
    path = tree.find(tech.path)
    try:
        return TechFile(tech.path, tree.text(path) if path else "")
    except Unreadable:
        return TechFile(tech.path, "")
