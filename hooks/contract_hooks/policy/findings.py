"""What a rule reports: where, what, and how to fix it."""

from collections.abc import Iterable

from contract_hooks.errors import CannotCheck


class Finding:
    def __init__(
        self, code: str, path: str, line: int | None, message: str, fix: str, *paste: str
    ) -> None:
        self.code = code
        self.path = path
        self.line = line
        self.message = message
        self.fix = fix
        # Lines to copy. Kept apart from `fix` so that every newline in a text can be escaped.
        self.paste = paste
        self.rule = ""
        self.severity = "error"
        self.waiver: tuple[str, str] | None = None  # the waiver's file and its reason
        self.commit: str | None = None

    @property
    def whole_fix(self) -> str:
        return "\n".join((self.fix, *self.paste))

    @property
    def label(self) -> str:
        return "waived" if self.waiver else self.severity


class Unreadable(CannotCheck):
    """A file that cannot be read as what it should be. Rules turn it into a finding."""

    def __init__(self, path: str, cause: str, fix: str, line: int | None = None) -> None:
        super().__init__(f"{path}{f':{line}' if line else ''}: {cause}; {fix}")
        self.path = path
        self.cause = cause
        self.fix = fix
        self.line = line

    def finding(self, code: str = "file_unreadable") -> Finding:
        return Finding(code, self.path, self.line, self.cause, self.fix)


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """The findings without repeats, which arise where two views of a change share a fault."""
    first: dict[object, Finding] = {}
    for finding in findings:
        first.setdefault((finding.code, finding.path, finding.line, finding.message), finding)
    return list(first.values())


def exit_status(findings: Iterable[Finding]) -> int:
    return int(any(finding.label == "error" for finding in findings))
