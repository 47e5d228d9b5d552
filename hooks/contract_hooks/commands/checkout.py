"""The checkout that a command works in: its files on disk, and the configuration among them."""

import os

from contract_hooks.errors import CannotCheck
from contract_hooks.policy import config
from contract_hooks.policy.changelog.coverage import covering
from contract_hooks.policy.settings import Changelog
from contract_hooks.policy.wording import quote, some
from contract_hooks.repo import git
from contract_hooks.repo.disk import Disk, inside


class Checkout:
    def __init__(self) -> None:
        self.root = git.root()
        self.disk = Disk(self.root)
        self.settings = config.load(self.disk)

    def locate(self, argument: str) -> str:
        """A path from here or, as messages print them, from the root; made relative to the root."""
        from_root = os.path.join(self.root, argument)
        is_from_root = not os.path.lexists(argument) and os.path.lexists(from_root)
        path = inside(self.root, os.path.realpath(from_root if is_from_root else argument))
        if path is None:
            raise CannotCheck(f"{argument}: outside the repository")
        return path

    def changelog(self, chosen: str | None) -> Changelog:
        """The one that is named, else the one that covers the current folder."""
        logs = self.settings.changelogs
        if chosen is None:
            found = covering(self.locate("."), self.settings) or (
                logs[0] if len(logs) == 1 else None
            )
        else:
            by_path = {log.path.lower(): log for log in logs}
            found = by_path.get(chosen.lower()) or by_path.get(self.locate(chosen).lower())
        if found is None:
            problem = f"{quote(chosen)} is not configured" if chosen else "none covers this folder"
            known = some([log.path for log in logs], 10) or "none"
            raise CannotCheck(f"which changelog? {problem}; --changelog takes one of: {known}")
        return found
