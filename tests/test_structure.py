"""What keeps the hooks quick and the rules pure, checked without a clock."""

import ast
import json
import re

import pytest

from examples import MATRIX, PAIR, REGISTRY, dump, matrix, registry, roles
from scratch import PROJECT

HEAVY = {
    *("git", "pathspec", "markdown_it", "jsonschema_rs", "ruamel", "psutil", "rich"),
    *("argparse", "dataclasses", "difflib", "shutil", "tempfile"),
}
WILDCARDS = 'exclude = ["*.lock", "/build/**", "**/gen/*.pb.*"]\n'


def imports(repo, *command, **options):
    result = repo.run(*command, env={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
    assert result.status == 0, result
    after_start_up = result.stderr.partition("| site\n")[2]
    return set(re.findall(r"(?m)\| +(\w+)", after_start_up))


@pytest.mark.parametrize("config", [None, WILDCARDS + PAIR])
def test_heavy_imports_stay_off_the_usual_paths(repo, config):
    if config:
        repo.configure(config)
    repo.stage("docs/a.md")
    idle = imports(repo, "contracts", "--staged")
    assert "contract_hooks" in idle
    assert idle & (HEAVY | {"json"}) == set()
    payload = json.dumps({"tool_input": {"file_path": "src/a.py"}})
    assert (
        imports(repo, "contract-hooks", "guard", input=payload) & (HEAVY | {"subprocess"}) == set()
    )
    repo.stage("src/b.py")
    repo.log()
    assert imports(repo, "contracts", "--staged") & HEAVY == set()


def test_the_number_of_git_processes_does_not_grow_with_the_files(repo, tmp_path):
    repo.configure(PAIR)
    counts = []
    for size in (1, 40):
        for number in range(size):
            for root in ("skills", ".claude/skills", "src", ".codex"):
                repo.write(f"{root}/{number}/a.md", str(number))
            repo.write(f"specs/{number}/ROLE.md", roles())
            repo.write(f"{number}/{REGISTRY}", dump(registry()))
            repo.write(f"{number}/{MATRIX}", dump(matrix()))
        repo.add(".")
        trace = tmp_path / f"trace-{size}"
        assert repo.check("--staged", env={"GIT_TRACE": str(trace)}).status == 1
        counts.append(trace.read_text().count("built-in: git"))
    assert counts[0] == counts[1] > 0


def test_policy_is_pure_and_data_flows_one_way():
    impure = {"subprocess", "git", "psutil", "time", "socket", "shutil", "pathlib", "os"}
    forbidden = {
        "policy": {"repo", "report", "commands", "adoption"},
        "repo": {"report", "commands", "adoption"},
        "report": {"repo", "commands", "adoption"},
    }
    for layer, others in forbidden.items():
        for file in (PROJECT / "hooks/contract_hooks" / layer).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(file.read_text("utf-8"))))
            modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
            modules |= {
                a.name for node in nodes if isinstance(node, ast.Import) for a in node.names
            }
            assert (
                not {m.split(".")[1] for m in modules if m.startswith("contract_hooks.")} & others
            )
            if layer == "policy" and file.name != "preset.py":  # which opens the package's data
                names = {node.id for node in nodes if isinstance(node, ast.Name)}
                assert not modules & impure and not names & {"open", "print"}, file
