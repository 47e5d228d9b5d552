"""Each hook, passing and failing, in every way that it is called."""

from functools import partial
from pathlib import Path

import examples
from demo import CONFIG
from inputs import WILDCARDS, Files, Inputs
from scratch import Repo
from snapshot import snapshot
from timing import Job, heading, medians, row

RUNNERS = ("pre-commit", "prek")
NO_OP = "  - repo: local\n    hooks:\n"
NO_OP += "      - {id: no-op, name: no-op, entry: 'true', language: system, always_run: true}\n"


def _changes(inputs: Inputs, files: Files) -> dict[str, tuple[Files, Files]]:
    """For each hook, a change that it passes and one that it stops."""
    logged = {"src/new.py": "", "CHANGELOG.md": inputs.logged(files["CHANGELOG.md"])}
    registry, role = files[examples.REGISTRY], "specs/a/ROLE.md"
    changes: dict[str, tuple[Files, Files]] = {
        "changelog-breadcrumb": (logged, {"src/new.py": ""}),
        "no-mirror-edits": ({"skills/a.md": ""}, {".claude/skills/a.md": ""}),
        "role-sessions": ({role: examples.roles()}, {role: examples.roles(verifier="s-1")}),
        "contract-registry": (
            {examples.REGISTRY: registry + "\n"},
            {examples.REGISTRY: registry.replace('"current"', '"old"')},
        ),
        "context-boundary": ({"AGENTS.md": "@docs/a.md"}, {".spec-first/audits/a.json": ""}),
        "context-contract": (
            {examples.PACK: examples.dump(examples.pack())},
            {examples.PACK: "{}"},
        ),
    }
    good, bad = ({n: t for pair in changes.values() for n, t in pair[i].items()} for i in (0, 1))
    return changes | {"contracts": (good, bad)}


def _installed(inputs: Inputs, files: Files, staged: Files, runner: str) -> Repo:
    """With the change staged, and also committed on the branch `twin`."""
    repo = inputs.repo(files, staged)
    remote = repo.path / ".git/remote"
    repo.git("clone", "-q", "--bare", ".", remote)
    repo.git("remote", "add", "-f", "origin", remote)
    repo.git("branch", "twin", repo.save())
    _uncommit(repo)
    done = repo.run(runner, "install", "--install-hooks", env={"HOME": str(Path.home())})
    assert done.status == 0, done
    return repo


def _uncommit(repo: Repo) -> None:
    repo.git("reset", "-q", "--soft", "origin/main")


def _time(
    inputs: Inputs, files: Files, staged: Files, hook: str, status: int, runs: int
) -> list[float]:
    repos = [_installed(inputs, files, staged, runner) for runner in RUNNERS]
    jobs = [Job(repos[0], [hook], status, env={"GIT_INDEX_FILE": ".git/index"})]
    for repo in repos:
        jobs += [
            Job(repo, ["git", "commit", "-qm", "work"], status, reset=partial(_uncommit, repo)),
            Job(repo, ["git", "push", "-q", "--dry-run", "origin", "twin:main"], status),
        ]
    times = medians(jobs, runs)
    inputs.discard(*repos)
    return times


def run(inputs: Inputs, runs: int) -> None:
    inputs.env |= {name: str(inputs.folder / name) for name in ("PRE_COMMIT_HOME", "PREK_HOME")}
    url, rev = snapshot(inputs.folder / "project", inputs.env)
    config = CONFIG.format(url=url, rev=rev)
    files = {"CHANGELOG.md": inputs.changelog(), **inputs.registry(), **inputs.sources(1000)}
    ways = [f"{verb}, {runner}" for runner in RUNNERS for verb in ("commit", "push")]
    heading("Interfaces, ms (no configuration / wildcards)", "hook", "verdict", "direct", *ways)
    empty = {".pre-commit-config.yaml": config.partition("  - repo")[0] + NO_OP}
    row("a hook that runs `true`", "", *_time(inputs, files | empty, {"a": ""}, "true", 0, runs))
    for hook, changes in _changes(inputs, files).items():
        files[".pre-commit-config.yaml"] = f"{config}      - id: {hook}\n"
        for status, staged in enumerate(changes):
            plain, wild = (
                _time(inputs, files | settings, staged, hook, status, runs)
                for settings in ({}, {".contract-hooks.toml": WILDCARDS})
            )
            cells = (f"{a:.0f} / {b:.0f}" for a, b in zip(plain, wild, strict=True))
            row(f"`{hook}`", "blocks" if status else "passes", *cells)
