"""Write the configuration that fits this repository, add the hook, and say why.

What is already set up is left as it is, so a second run changes nothing.
"""

import difflib

from contract_hooks.adoption import hosts
from contract_hooks.adoption.configuration import configure
from contract_hooks.adoption.plan import Plan
from contract_hooks.adoption.runner import add_hook
from contract_hooks.commands.arguments import Parser
from contract_hooks.commands.changelog_add import draft, with_entry
from contract_hooks.commands.checkout import Checkout
from contract_hooks.policy import config
from contract_hooks.policy.changelog.coverage import covering
from contract_hooks.policy.settings import BREADCRUMB, Settings
from contract_hooks.policy.wording import git_path
from contract_hooks.repo import writing
from contract_hooks.report.terminal import say


def main(argv: list[str]) -> int:
    examples = ("--dry-run", "--guard --agents-note", "--repo ../contract-hooks --rev COMMIT")
    parser = Parser("contract-hooks init", __doc__, *examples)
    add = parser.add_argument
    add("--repo", metavar="URL", help="where pre-commit gets the hook; default: as installed")
    add("--rev", metavar="REV", help="its tag or commit; default: as installed")
    add("--guard", action="store_true", help="set up `guard` for Claude Code and Codex")
    add("--agents-note", action="store_true", help="name the context exclusions in AGENTS.md")
    add("--dry-run", action="store_true", help="show the diff and write nothing")
    options = parser.parse_args(argv)
    checkout = Checkout()
    plan = Plan(checkout.disk)
    add_hook(plan, options.repo, options.rev)
    settings = checkout.settings if config.stored(checkout.disk) else configure(plan)
    if options.guard:
        hosts.add_guard(plan)
    if options.agents_note:
        hosts.add_note(plan)
    if not plan.files:
        say("contract-hooks is set up already; nothing was changed.")
        return 0
    _add_entry(plan, settings)
    files = {writing.writable(checkout.root, path): data for path, data in plan.files.items()}
    for reason in plan.reasons:
        say(reason)
    if options.dry_run:
        _show_diff(plan)
        return 0
    for file, content in files.items():
        writing.replace(file, content)
    say(f"Wrote {', '.join(plan.files)}. Now run:")
    say(f"  git add -f -- {' '.join(map(git_path, plan.files))}")
    say("  pre-commit install")
    say("  git commit -m 'Adopt contract-hooks'")
    return 0


def _add_entry(plan: Plan, settings: Settings) -> None:
    if log := covering(config.CONFIG, settings):
        summary = f"Set up contract-hooks in {', '.join(plan.files)}"
        if log.style == BREADCRUMB:
            summary = f"chore(hooks): s{summary[1:]}; not run: configuration only"
        _, content = with_entry(plan.disk, log, draft(plan.disk, log, summary), "Added")
        plan.files[plan.disk.spelling(log.path)] = content


def _show_diff(plan: Plan) -> None:
    for path, content in plan.files.items():
        old, new = (
            data.decode(errors="replace").splitlines() for data in (plan.original(path), content)
        )
        for line in difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm=""):
            say(line)
