"""Changes that are commits already: a range, a push, and each commit of an audit."""

import os
from collections.abc import Iterator, Sequence

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.change import Change
from contract_hooks.policy.tree import Tree
from contract_hooks.policy.wording import quote
from contract_hooks.repo import git
from contract_hooks.repo.repository import DEEPEN, Commit, Repository
from contract_hooks.repo.surroundings import Surroundings


class History:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        _ = repository.head  # fails, with the right message, where there is no git or repository
        from git import Git

        # Only GitPython's command wrapper works under SHA-256 and in every kind of checkout.
        self._git = Git(os.getcwd())
        self._git.set_persistent_git_options(no_replace_objects=True)
        self._surroundings = Surroundings(repository)

    def _lines(self, command: str, *args: str) -> Iterator[str]:
        running = getattr(self._git, command)(*args, as_process=True)
        for line in running.stdout:
            yield line.decode().strip()
        errors = running.stderr.read()
        if running.proc.wait():
            if self._repository.shallow_ends:
                raise CannotCheck(f"a revision is not in this shallow clone; {DEEPEN}")
            raise git.failure(command.replace("_", "-"), git.text(errors))

    def _commits(self, *args: str) -> Iterator[Commit]:
        for commit_id in self._lines("rev_list", "--topo-order", *args, "--"):
            yield self._repository.require(commit_id)

    def _complete(self, commit: Commit) -> Commit:
        # The oldest commit of a shallow clone would look as if it added every file.
        if commit.parent_ids and commit.id in self._repository.shallow_ends:
            raise CannotCheck(f"this shallow clone lacks the parent of {commit.id[:12]}; {DEEPEN}")
        return commit

    def range(self, base: str, tip: str) -> Change:
        tip_commit = self._repository.require(tip, "the tip")
        if _is_zero(base):  # what CI gives for the first push of a branch
            return self._change(
                tip_commit, list(self._commits(tip_commit.id)), whole_if_rootless=True
            )
        base_id = self._repository.require(base, "the base").id
        return self._change(tip_commit, list(self._commits(tip_commit.id, f"^{base_id}")))

    def push(self, local: str, remote_tip: str | None, remote: str | None) -> Change | None:
        """None if the ref is deleted, or is a tag of something other than a commit."""
        if _is_zero(local):
            return None
        if (tip := self._repository.find(local)) is None:
            if git.answer("cat-file", "-t", "--end-of-options", local) is None:
                raise CannotCheck(f"the pushed ref {quote(local)} names nothing here")
            return None
        known = self._repository.find(remote_tip) if remote_tip else None
        theirs = [known.id] if known else []
        commits = list(self._commits(tip.id, "--not", *theirs, "--remotes"))
        outgoing = commits
        if remote:
            own = {commit.id: commit for commit in commits}
            # A URL or a path has no tracking refs, and must not be read as a glob.
            is_named = remote in self._lines("remote")
            lacking = self._commits(tip.id, "--not", *theirs, *[f"--remotes={remote}"] * is_named)
            outgoing = [own.get(commit.id) or self._published(commit) for commit in lacking]
        return self._change(tip, commits, outgoing, whole_if_rootless=True)

    def _published(self, commit: Commit) -> Commit:
        if commit.id in self._repository.shallow_ends:
            commit.parent_ids = []  # all that it holds is new to the destination
        return commit

    def _change(
        self,
        tip: Commit,
        commits: list[Commit],
        outgoing: Sequence[Commit] | None = None,
        *,
        whole_if_rootless: bool = False,
    ) -> Change:
        ids = {self._complete(commit).id for commit in commits}
        boundary = sorted({each for commit in commits for each in commit.parent_ids} - ids)
        if len(boundary) > 1:
            boundary = sorted(self._lines("merge_base", "--independent", *boundary))
        bases = (
            [self._repository.require(each).tree for each in boundary] if commits else [tip.tree]
        )
        whole = whole_if_rootless and not bases
        bases = bases or [Tree()]
        diffs = [self._repository.diff(base, tip.tree) for base in bases]
        return Change(
            tip.tree, bases, diffs, commits, self._surroundings, outgoing=outgoing, whole=whole
        )

    def count(self, revisions: Sequence[str]) -> int:
        return int(
            "".join(self._lines("rev_list", "--count", "--end-of-options", *revisions, "--"))
        )

    def each_commit(self, revisions: Sequence[str]) -> Iterator[Change]:
        for commit in map(self._complete, self._commits("--end-of-options", *revisions)):
            bases = commit.parents or [Tree()]
            yield Change(commit.tree, bases, commit.diffs, [commit], self._surroundings)


def _is_zero(name: str) -> bool:
    return len(name) in (40, 64) and not name.strip("0")
