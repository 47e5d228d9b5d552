"""Files that must not be committed: runtime artifacts, and symlinks that lead outside."""

from collections.abc import Iterator

from contract_hooks.policy.change import Change
from contract_hooks.policy.classifier import OUTSIDE, runtime_code
from contract_hooks.policy.findings import Finding
from contract_hooks.policy.settings import Settings
from contract_hooks.policy.tree import Tree
from contract_hooks.policy.untrack import untrack_commands
from contract_hooks.policy.wording import git_path, quote


def artifacts_are_not_committed(
    change: Change, settings: Settings, artifacts: dict[str, Tree]
) -> Iterator[Finding]:
    """`artifacts` has the tree of the oldest commit that writes each."""

    def is_unwanted(path: str) -> bool:
        return bool(runtime_code(path)) and not settings.exclude.match(path)

    in_tree: dict[Tree, list[str]] = {}
    for path, tree in artifacts.items():
        in_tree.setdefault(tree, []).append(path)
    roots = {commit.tree for commit in change.outgoing if not commit.parents}
    message = "this is a runtime artifact, not source"
    for tree, paths in in_tree.items():
        for path, untrack in untrack_commands(tree, paths, is_unwanted).items():
            code = runtime_code(path) or ""
            if tree.commit_id is None:
                fix = "take it out of git, and add its folder to .gitignore:"
                yield Finding(code, path, None, message, fix, untrack)
                continue
            commit = tree.commit_id[:12]
            yield Finding(
                code,
                path,
                None,
                message,
                f"a later deletion would still publish it, so rewrite {commit}: mark it `edit` "
                "in the first command, then run the second. If it is public already, waive this.",
                f"git rebase -i {'--root' if tree in roots else commit + '~'}",
                f"{untrack} && git commit --amend --no-edit --allow-empty && git rebase --continue",
            )


def links_stay_inside(tree: Tree, links: list[str]) -> Iterator[Finding]:
    for link in links:
        if tree.resolve(link) is None:
            yield Finding(
                OUTSIDE,
                link,
                None,
                f"this symlink to {quote(tree.link_target(link))} does not end in the repository",
                "point it at a file in the repository with a relative path, or take it out of git:",
                f"git rm -fq --cached -- {git_path(link)}",
            )
