"""The usual size beside ten times it."""

import re
from collections.abc import Callable
from functools import cache, partial

import examples
from inputs import USUAL_CHANGELOG, Files, Inputs
from timing import Job, against, heading, medians, row

LIMIT = 12


def _commit(inputs: Inputs, files: Files, staged: Files, says: str = "") -> Job:
    if "CHANGELOG.md" not in files:
        files = {**files, "CHANGELOG.md": examples.CHANGELOG}
        staged = {**staged, "CHANGELOG.md": examples.CHANGELOG + examples.entry()}
    repo = inputs.repo(files, staged, on_disk=False)
    return Job(repo, ["contracts"], int(bool(says)), says, env={"GIT_INDEX_FILE": ".git/index"})


def _files(inputs: Inputs, times: int, *, is_logged: bool = True) -> Job:
    files = inputs.sources(10_000 * times)
    staged = dict.fromkeys(list(files)[::10], "changed\n")
    if is_logged:
        return _commit(inputs, files, staged)
    return _commit(inputs, files | {"CHANGELOG.md": ""}, staged, "changelog_entry_missing")


def _changelog(inputs: Inputs, times: int, edit: Callable[[str], str], says: str = "") -> Job:
    text = inputs.changelog(USUAL_CHANGELOG * times + 1)  # generated at both sizes
    return _commit(inputs, {"CHANGELOG.md": text}, {"CHANGELOG.md": edit(text)}, says)


def _reworded(text: str) -> str:
    return re.sub(r"(?m)(core\): )\S+ \S+", r"\1worded otherwise", text)


def _restamped(text: str) -> str:
    return _reworded(text).replace(":00:00 ", ":00:01 ")


def _registry(inputs: Inputs, times: int, *, is_faulty: bool) -> Job:
    files = inputs.registry(1000 * times)
    if is_faulty:
        text = files[examples.REGISTRY].replace('"image"', '"imag"')
        files[examples.REGISTRY] = text.replace('"drawing"', '"drawn"')
    return _commit(inputs, {}, files, "registry_schema" * is_faulty)


def _specs(inputs: Inputs, times: int) -> Job:
    def specs(status: str, detail: str) -> Files:
        texts = {"ROLE.md": examples.roles(status=status), "TECH.md": examples.tech(detail=detail)}
        return {f"specs/{n}/{f}": f"{t}\n{n}" for n in range(100 * times) for f, t in texts.items()}

    return _commit(inputs, specs("not started", "Few."), specs("done", "More."))


def run(inputs: Inputs, runs: int) -> None:
    history = cache(partial(inputs.history, 1000))

    def push(times: int) -> Job:
        tip, known = history().git("rev-parse", "HEAD", f"HEAD~{100 * times}").split()
        line = f"refs/heads/main {tip} refs/heads/main {known}\n"
        return Job(history(), ["contracts", "--push", "origin", "url"], input=line.encode())

    def audit(times: int) -> Job:
        return Job(history(), ["contract-hooks", "audit", f"HEAD~{100 * times}.."])

    changelog = partial(_changelog, inputs)
    cases: dict[str, Callable[[int], Job]] = {
        "10,000 tracked files, 1,000 staged": partial(_files, inputs),
        "the same with no entry": partial(_files, inputs, is_logged=False),
        "1.2 MB changelog, one new entry": partial(changelog, edit=inputs.logged),
        "every entry reworded": partial(changelog, edit=_reworded),
        "every entry reworded and restamped": partial(changelog, edit=_restamped),
        "every entry lost": partial(changelog, edit=lambda _: "", says="changelog_entry_lost"),
        "1,000 contracts": partial(_registry, inputs, is_faulty=False),
        "every contract faulty": partial(_registry, inputs, is_faulty=True),
        "100 specs, all edited": partial(_specs, inputs),
        "push of 100 commits": push,
        "audit of 100 commits": audit,
    }
    columns = ("ms", "ms at 10x", "ratio", "MB", "MB at 10x", "ratio")
    heading(f"Scale (at most {LIMIT}x; a commit hook under 100 MB)", "usual size", *columns)
    for name, build in cases.items():
        jobs = [build(1), build(10)]
        small, large = medians(jobs, min(runs, 3))
        little, much = (job.megabytes() for job in jobs)
        memory = f"{little:.0f}" + " MISSED" * (little >= 100)
        time_ratio, memory_ratio = (
            against(r, at_most=LIMIT) for r in (large / small, much / little)
        )
        row(name, small, large, time_ratio, memory, round(much), memory_ratio)
