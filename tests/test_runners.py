"""Through real pre-commit and prek, for a user who has no `contract-hooks` on PATH."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from demo import CONFIG, SETTINGS, scenes
from examples import (
    CHANGELOG,
    MATRIX,
    OLD,
    PACK,
    PAIR,
    REGISTRY,
    dump,
    entry,
    matrix,
    pack,
    registry,
    roles,
    tech,
)
from scratch import PROGRAMS, Repo, isolated_environment
from snapshot import snapshot

pytestmark = pytest.mark.xdist_group("runners")
ROLE, TECH = "specs/a/ROLE.md", "specs/a/TECH.md"


class Runners:
    """One installation of this project for each runner, shared by the tests."""

    def __init__(self, folder):
        self.folder = folder
        self.env = isolated_environment(folder / "home")
        self.url, self.rev = snapshot(folder / "project", self.env)
        self.env |= {
            "PRE_COMMIT_HOME": str(folder / "pre-commit"),
            "PREK_HOME": str(folder / "prek"),
        }
        paths = self.env["PATH"].split(os.pathsep)
        self.bare_path = os.pathsep.join(p for p in paths if not shutil.which("contracts", path=p))

    def install(self, repo, runner, hooks=("contracts",)):
        shutil.rmtree(repo.path / ".git/hooks")
        config = CONFIG.format(url=self.url, rev=self.rev)
        repo.stage(".pre-commit-config.yaml", config + "".join(f"      - id: {h}\n" for h in hooks))
        repo.save()
        repo.env |= {key: self.env[key] for key in ("PRE_COMMIT_HOME", "PREK_HOME")}
        # The user's own home has their package index's settings.
        done = repo.run(runner, "install", "--install-hooks", env={"HOME": str(Path.home())})
        assert done.status == 0, done
        repo.env["PATH"] = self.bare_path


@pytest.fixture(scope="module")
def runners(tmp_path_factory):
    return Runners(tmp_path_factory.mktemp("runners"))


@pytest.fixture(params=["pre-commit", "prek"])
def runner(request):
    return PROGRAMS / request.param


def verdict(result):
    codes = re.findall(r": error (\w+): ", result.output)
    assert bool(result.status) == bool(codes), result
    return codes


def test_each_hook_stops_a_commit_and_passes_the_repaired_one(repo, runners, runner):
    repo.stage("tools.json", "{}")
    repo.stage("CHANGELOG.md", "# Changelog\n")
    repo.configure(SETTINGS)
    runners.install(repo, runner, scenes())
    for hook, (fault, repair) in scenes().items():
        for name, content in fault.items():
            repo.stage(name, content)
        stopped = repo.commit()
        assert len(verdict(stopped)) == 1
        assert re.search(rf"hook id: {hook}\n(?:.*- .*\n)*.*exit code: 1", stopped.output), stopped
        assert re.search(r"\S+: error \w+: .+\n +fix: .+", stopped.output)
        for name, content in repair.items():
            repo.stage(name, content) if content else repo.git("rm", "-qf", name)
        assert verdict(repo.commit()) == []


def test_commits(repo, runners, runner):
    runners.install(repo, runner)
    repo.git("rm", "-q", "src/a.py")
    assert verdict(repo.commit()) == ["changelog_entry_missing"]
    repo.write("CHANGELOG.md", CHANGELOG + entry())
    assert verdict(repo.commit()) == ["changelog_entry_missing"]
    assert verdict(repo.commit("-a")) == []
    repo.stage("src/b.py")
    assert verdict(repo.commit("--amend")) == []
    repo.stage(".contract-hooks.toml", "")
    assert "warning policy_changed" in repo.commit("--amend").output


def test_a_clean_merge_is_checked(repo, runners, runner):
    runners.install(repo, runner)
    repo.git("checkout", "-q", "-b", "side")
    repo.work("b")
    repo.git("checkout", "-q", "main")
    repo.work("c", logged=False)
    assert verdict(repo.run("git", "merge", "-s", "ours", "side")) == ["changelog_entry_lost"]
    repo.git("merge", "--abort")
    assert verdict(repo.run("git", "merge", "side")) == []


def test_manual_runs(repo, runners, runner):
    runners.install(repo, runner)
    repo.stage(ROLE, roles(verifier="s-1"))
    repo.save()
    assert verdict(repo.run(runner, "run", "--all-files")) == ["verifier_is_author"]
    repo.write(".git/hooks/pre-commit", f"#!/bin/sh\n'{runner}' run --all-files").chmod(0o755)
    assert verdict(repo.commit("--allow-empty")) == ["verifier_is_author"]
    repo.work("b", logged=False)
    in_range = repo.run(runner, "run", "--from-ref", "HEAD~", "--to-ref", "HEAD")
    assert verdict(in_range) == ["changelog_entry_missing"]


def test_pushes(repo, runners, runner):
    runners.install(repo, runner)
    repo.add_remote("origin")
    repo.stage(ROLE, roles(verifier="s-1"))
    repo.save()
    assert verdict(repo.push("origin", "main")) == ["verifier_is_author"], "a first push"
    repo.git("push", "-q", "--no-verify", "origin", "main")

    repo.git("checkout", "-q", "-b", "side")
    repo.work("b", logged=False)
    repo.git("tag", "-a", "v2", "-m", "two")
    repo.git("checkout", "-q", "main")
    for ref in ("side", "v2", "side:main"):
        assert verdict(repo.push("origin", ref)) == ["changelog_entry_missing"], ref
    repo.git("checkout", "-q", "side")
    repo.log()
    repo.save()
    assert verdict(repo.push("origin", "side")) == []

    repo.git("checkout", "-q", "main")
    repo.stage(".claude/theirs.md")
    repo.save()
    repo.git("push", "-q", "--no-verify", "origin", "main")
    repo.git("checkout", "-q", "-b", "merged", "side")
    repo.git("merge", "-q", "main")
    assert verdict(repo.push("origin", "merged")) == []
    repo.git("rebase", "-q", "main", "side")
    assert verdict(repo.push("--force", "origin", "side")) == []
    repo.add_remote("fork")
    assert verdict(repo.push("fork", "side")) == []
    assert verdict(repo.push("origin", ":side")) == []


def reordered_pack():
    data = pack()
    data["sections"]["story_skeleton"]["content"].reverse()
    return dump(data)


FILLED_IN = {
    "<type>(<scope>)": "fix(cli)",
    "<what changed>": "keep the status",
    "<what you ran>": "pytest",
    "<approver>": "wang",
    "<session id>": "s-new",
}


def pasted(result):
    """The lines that the first fix offers, with its blanks filled in."""
    block = re.search(r"  fix: .*\n((?:    .*\n)*)", result.output)[1]
    for blank, value in FILLED_IN.items():
        block = block.replace(blank, value)
    return [line[4:] for line in block.splitlines()]


def run_it(repo, lines):
    done = repo.run("bash", "-c", lines[-1], cwd="src")
    assert done.status == 0, done
    return done.stdout


def append_to(path, how=lambda repo, lines: "\n".join(lines)):
    def follow(repo, lines):
        repo.stage(path, f"{repo.read(path)}{how(repo, lines)}\n")

    return follow


def add_row(repo, lines):
    repo.replace(ROLE, "| verifier", f"{lines[0]}\n| verifier")


def replace_approval(repo, lines):
    repo.stage(TECH, tech(lines[0]))


SKILLS = {"skills/a.md": "a", ".claude/skills/a.md": "a", ".contract-hooks.toml": PAIR}
STARTED = roles(status="in progress")
# The code, what is committed already, what is then staged, and how the fix is followed.
FIXES = [
    ("changelog_entry_missing", {}, {"src/b.py": ""}, run_it),
    ("changelog_entry_missing", {}, {"src/b.py": ""}, append_to("CHANGELOG.md", lambda _, x: x[0])),
    (
        "changelog_entry_lost",
        {},
        {"CHANGELOG.md": OLD[1] + "\n"},
        append_to("CHANGELOG.md", run_it),
    ),
    ("generated_runtime_mirror_excluded", {}, {".claude/it's $here/a.md": ""}, run_it),
    ("mirror_edited", SKILLS, {".claude/skills/a.md": "b"}, run_it),
    ("mirror_orphaned", SKILLS, {".claude/skills/b.md": "b"}, run_it),
    ("mirror_stale", SKILLS, {"skills/a.md": "b", "CHANGELOG.md": CHANGELOG + entry()}, run_it),
    ("role_file_missing", {}, {TECH: tech("")}, run_it),
    ("role_table_missing", {}, {ROLE: "# Roles\n"}, run_it),
    ("role_missing", {}, {ROLE: roles().replace("implementer", "other")}, add_row),
    ("role_missing", {}, {ROLE: roles().replace("| author", "| other")}, run_it),
    ("role_placeholder", {}, {ROLE: roles(author="TBD")}, run_it),
    ("role_boundary_missing", {}, {ROLE: roles().partition("## B")[0]}, append_to(ROLE)),
    ("direction_not_approved", {}, {ROLE: STARTED, TECH: tech("")}, append_to(TECH)),
    (
        "direction_self_approved",
        {},
        {ROLE: STARTED, TECH: tech().replace("wang", "lin")},
        replace_approval,
    ),
    (
        "direction_changed",
        {ROLE: STARTED, TECH: tech()},
        {TECH: tech(goal="New.")},
        append_to(TECH),
    ),
    ("runtime_audit_artifact_excluded", {}, {".spec-first/audits/\x1b\n.json": ""}, run_it),
    (
        "bootstrap_exclusions_missing",
        {"AGENTS.md": "Skip .spec-first/audits/.\n"},
        {"AGENTS.md": "", "CHANGELOG.md": CHANGELOG + entry()},
        append_to("AGENTS.md"),
    ),
    *(
        (
            code,
            {},
            {PACK: dump(pack()).replace(old, new), "CHANGELOG.md": CHANGELOG + entry()},
            run_it,
        )
        for code, old, new in [
            ("context_pack_invalid", '"v2"', '"v1"'),
            ("context_pack_text", "900", "130"),
        ]
    ),
    (
        "context_pack_order",
        {},
        {PACK: reordered_pack(), "CHANGELOG.md": CHANGELOG + entry()},
        run_it,
    ),
]


@pytest.mark.parametrize(("code", "before", "staged", "follow"), FIXES, ids=[f[0] for f in FIXES])
def test_a_fix_works_as_pasted(repo, runners, code, before, staged, follow):
    for name, content in before.items():
        repo.stage(name, content)
    runners.install(repo, PROGRAMS / "pre-commit")
    for name, content in staged.items():
        repo.stage(name, content)
    stopped = repo.commit()
    assert verdict(stopped)[0] == code
    follow(repo, pasted(stopped))
    assert verdict(repo.commit("--allow-empty")) == []


LOG = "CHANGELOG.md"
GOOD_REGISTRY = dump(registry())
# For a fix that is given in words: the file, its faulty text, and the edit that the words ask for.
EDITS = [
    ("changelog_entry_malformed", LOG, CHANGELOG + entry().replace("- v", "- "), "- 1.3", "- v1.3"),
    (
        "changelog_surface_missing",
        LOG,
        CHANGELOG + entry("tidy; tested: a"),
        "tidy",
        "fix(cli): tidy",
    ),
    (
        "changelog_verification_missing",
        LOG,
        CHANGELOG + entry("fix(a): tidy"),
        "tidy",
        "tidy; not run: no time",
    ),
    (
        "changelog_entry_too_long",
        LOG,
        CHANGELOG + entry(f"fix(a): {'b' * 900}; tested: a"),
        "b" * 800,
        "",
    ),
    ("file_unreadable", ROLE, "<<<<<<< ours\n" + roles(), "<<<<<<< ours\n", ""),
    ("outside_repo_context_excluded", "AGENTS.md", "@~/notes.md", "@~/notes.md", "`@~/notes.md`"),
    ("registry_unreadable", REGISTRY, GOOD_REGISTRY + "}}", "}}", ""),
    (
        "registry_schema",
        REGISTRY,
        GOOD_REGISTRY.replace('"image"', '"imag"', 1),
        '"imag"',
        '"image"',
    ),
    (
        "registry_unknown_reference",
        REGISTRY,
        GOOD_REGISTRY.replace('"drawing"', '"draw"', 1),
        '"draw"',
        '"drawing"',
    ),
]


@pytest.mark.parametrize(("code", "path", "text", "old", "new"), EDITS, ids=[e[0] for e in EDITS])
def test_a_fix_in_words_leads_to_a_passing_commit(repo, runners, code, path, text, old, new):
    repo.stage(MATRIX, dump(matrix()))
    runners.install(repo, PROGRAMS / "pre-commit")
    repo.log()
    repo.stage(path, text)
    assert verdict(repo.commit()) == [code]
    repo.replace(path, old, new)
    assert verdict(repo.commit()) == []


def test_the_fix_for_a_symlink_that_leaves_works_as_pasted(repo, runners):
    runners.install(repo, PROGRAMS / "pre-commit")
    repo.link("docs/out", "../..")
    run_it(repo, pasted(repo.commit()))
    assert verdict(repo.commit("--allow-empty")) == []


def test_the_fix_for_an_artifact_in_an_earlier_commit_works_as_pasted(pushed, runners):
    runners.install(pushed, PROGRAMS / "pre-commit")
    pushed.stage(".spec-first/sessions/a.json")
    pushed.work("b")
    pushed.work("c")
    editor = {"GIT_SEQUENCE_EDITOR": "perl -pi -e 's/^pick/edit/ if $. == 1'"}
    for command in pasted(pushed.push()):
        assert pushed.run("bash", "-c", command, env=editor).status == 0
    assert verdict(pushed.push()) == []


def test_init_from_an_installation_gives_a_green_commit(empty, runners):
    """From a git URL, into an environment of its own: the preset must be in the wheel."""
    folder = runners.folder / "venv"
    online = {"HOME": str(Path.home())}
    assert empty.run(sys.executable, "-m", "venv", folder).status == 0
    install = empty.run(folder / "bin/pip", "install", f"git+{runners.url}", env=online)
    assert install.status == 0, install
    repo = Repo.create(
        empty.path.parent / "new", runners.env | {"PATH": runners.bare_path}, hooks=False
    )
    said = repo.run(folder / "bin/contract-hooks", "init").stdout
    assert f"from {runners.url}, at {runners.rev}" in said
    for command in said.partition("Now run:\n")[2].splitlines():
        command = command.replace("pre-commit install", f"{PROGRAMS}/pre-commit install")
        assert repo.run("sh", "-c", command, env=online).status == 0
    assert verdict(repo.run(PROGRAMS / "pre-commit", "run", "--all-files")) == []

    repo.stage(REGISTRY, dump(registry()))
    repo.stage(MATRIX, dump(matrix("painting")))
    assert verdict(repo.run(folder / "bin/contract-registry")) == ["registry_unknown_reference"] * 2
