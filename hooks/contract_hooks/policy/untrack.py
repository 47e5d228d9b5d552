"""The command that takes files out of git and leaves them on disk."""

from collections.abc import Callable, Iterable
from functools import cache

from contract_hooks.policy.tree import Tree, parent
from contract_hooks.policy.wording import git_path

_PATHS_PER_COMMAND = 20


def untrack_commands(
    tree: Tree, paths: Iterable[str], is_unwanted: Callable[[str], bool]
) -> dict[str, str]:
    """A command for each path. It names the widest folder that holds only unwanted files."""

    @cache
    def holds_only_unwanted(folder: str) -> bool:
        return is_unwanted(f"{folder}/") and all(map(is_unwanted, tree.files(folder)))

    def widest(path: str) -> str:
        while parent(path) and holds_only_unwanted(parent(path)):
            path = parent(path)
        return path

    target_of = {path: widest(path) for path in paths}
    targets = list(dict.fromkeys(target_of.values()))
    command_for = {}
    for start in range(0, len(targets), _PATHS_PER_COMMAND):
        group = targets[start : start + _PATHS_PER_COMMAND]
        command = f"git rm -rfq --cached -- {' '.join(map(git_path, group))}"
        command_for.update(dict.fromkeys(group, command))
    return {path: command_for[target] for path, target in target_of.items()}
