"""Each job beside its peer, or beside the floor of starting Python and asking git."""

import json
import sys

from contract_hooks.policy.registry import preset
from demo import scenes
from examples import REGISTRY
from inputs import FLOOR, WILDCARDS, Inputs
from timing import Job, against, heading, medians, row

AS_A_HOOK = {"GIT_INDEX_FILE": ".git/index"}
REALPATH = "import os, sys\nfor line in sys.stdin:\n    os.path.realpath(line[:-1])"


def run(inputs: Inputs, runs: int) -> None:
    heading("Targets", "work", "against", "ours, ms", "theirs, ms", "ratio", "target", "MB")
    for config in ("", WILDCARDS):
        _hooks(inputs, config, runs * 5)
    _audit(inputs, runs)
    _filter(inputs, runs)


def _compare(work: str, peer: str, ours: Job, theirs: list[Job], runs: int, target: float) -> None:
    """A positive target is how many times faster; a negative one, how many times slower."""
    mine, *others = medians([ours, *theirs], runs)
    if target > 0:
        ratio, goal = against(sum(others) / mine, at_least=target), f"{target}x faster"
    else:
        ratio, goal = against(mine / sum(others), at_most=-target), f"within {-target}x"
    row(work, peer, mine, sum(others), ratio, goal, round(ours.megabytes()))


def _hooks(inputs: Inputs, config: str, runs: int) -> None:
    schema, _, _ = preset.expand(
        "modality-contracts", "registry", {"registry": "", "matrix": ""}, {}
    )
    files = {"CHANGELOG.md": inputs.changelog(), **inputs.registry(), **inputs.sources(1000)}
    files |= {"schema.json": json.dumps(schema), "news/.keep": ""}
    files["towncrier.toml"] = '[tool.towncrier]\nname = "x"\ndirectory = "news"\n'
    files |= {".contract-hooks.toml": config} if config else {}
    staged = {
        "src/new.py": "",
        "news/1.feature": "A feature.",
        "CHANGELOG.md": inputs.logged(files["CHANGELOG.md"]),
        REGISTRY: files[REGISTRY].replace('"owner": "', '"owner": "./'),
    }
    busy, idle = inputs.repo(files, staged), inputs.repo(files, {"docs/note.md": ""})
    label = ", wildcards" if config else ""
    towncrier = Job(
        busy, ["towncrier", "check", "--staged", "--compare-with", "HEAD"], says="Found"
    )
    validator = Job(busy, ["check-jsonschema", "--schemafile", "schema.json", REGISTRY], says="ok")
    for hook, peer, theirs, target in [
        ("changelog-breadcrumb", "towncrier", [towncrier], 2.5),
        ("contract-registry", "check-jsonschema", [validator], 4),
        ("contracts", "both in turn", [towncrier, validator], 5),
    ]:
        _compare(f"`{hook}`{label}", peer, Job(busy, [hook], env=AS_A_HOOK), theirs, runs, target)

    hooks = [Job(idle, [hook], env=AS_A_HOOK) for hook in ("contracts", *scenes())]
    times = medians(hooks, runs)
    slowest = hooks[times.index(max(times))]
    floor = [Job(idle, FLOOR)]
    _compare(f"slowest idle hook{label}", "the floor", slowest, floor, runs, -1.3)
    for path, status in (("src/new.py", 0), (".claude/skills/a.md", 2)):
        payload = json.dumps({"tool_input": {"file_path": path}}).encode()
        guard = Job(idle, ["contract-hooks", "guard"], status, input=payload)
        verb = "blocking" if status else "passing"
        _compare(f"`guard`, {verb}{label}", "the floor", guard, floor, runs, -1.3)
    if not config:
        four = Job(busy, ["contracts", "changelog", "mirrors", "roles", "registry"], env=AS_A_HOOK)
        six = Job(busy, ["contracts"], env=AS_A_HOOK)
        _compare("`contracts`", "itself without boundary and packs", six, [four], runs, -1.05)
    inputs.discard(busy, idle)


def _audit(inputs: Inputs, runs: int) -> None:
    repo = inputs.history(1000)
    ours = Job(repo, ["contract-hooks", "audit", "HEAD~1000.."], says="1,000 commits audited; 0")
    log = Job(repo, ["git", "log", "-p", "HEAD~1000..", "--", "CHANGELOG.md"])
    _compare("`audit`, 1,000 commits", "`git log -p`", ours, [log], min(runs, 3), -5)
    inputs.discard(repo)


def _filter(inputs: Inputs, runs: int) -> None:
    files = inputs.sources(100_000)
    repo = inputs.repo(files)
    paths = "".join(f"{path}\n" for path in files).encode()
    ours = Job(repo, ["contract-hooks", "context", "filter"], says="f99999.py", input=paths)
    theirs = Job(repo, [sys.executable, "-c", REALPATH], input=paths)
    _compare("`context filter`, 100,000 paths", "`os.path.realpath`", ours, [theirs], runs, -3)
    inputs.discard(repo)
