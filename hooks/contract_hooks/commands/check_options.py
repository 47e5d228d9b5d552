"""The options of `check` and of every hook, and the mode that the environment implies."""

import os

from contract_hooks.errors import CannotCheck
from contract_hooks.policy.codes import RULES

STAGED, ALL, RANGE, PUSH = "staged", "all", "range", "push"


class Options:
    def __init__(self) -> None:
        self.rules: list[str] = []
        self.mode = ""
        self.range: str | None = None
        self.push: list[str] | None = None
        self.format = "text"
        self.policy_from: str | None = None
        self.is_implied = False


def parse(argv: list[str], prog: str, description: str | None, rule: str | None) -> Options:
    options = Options()
    if {"--staged", *([] if rule else RULES)}.issuperset(argv):
        # A hook is called like this on every commit, and argparse is a tenth of its time.
        options.mode = STAGED if "--staged" in argv else ""
        options.rules = [word for word in argv if word in RULES]
    else:
        _parse_fully(argv, prog, description, options, takes_rules=not rule)
    options.rules = [rule] if rule else list(dict.fromkeys(options.rules))
    if not options.mode:
        _imply_mode(options)
    return options


def _parse_fully(
    argv: list[str], prog: str, description: str | None, options: Options, *, takes_rules: bool
) -> None:
    from contract_hooks import __version__
    from contract_hooks.commands.arguments import Parser
    from contract_hooks.policy.wording import unknown

    examples = ("--staged", "--range origin/main..HEAD --format github", '--push "$@"')
    parser = Parser(prog, description, *examples)
    if takes_rules:
        parser.add_argument("rules", nargs="*", metavar="RULE", help=", ".join(RULES))
    add = parser.add_mutually_exclusive_group().add_argument
    add("--staged", dest="mode", action="store_const", const=STAGED, help="what is staged")
    add("--all", dest="mode", action="store_const", const=ALL, help="every tracked file")
    add("--range", metavar="BASE..TIP", help="the commits in TIP and not in BASE")
    add("--push", nargs="*", metavar="REMOTE URL", help="the refs on standard input")
    parser.add_format()
    parser.add_policy_from()
    parser.add_argument("--version", action="version", version=f"contract-hooks {__version__}")
    parser.parse_args(argv, options)
    for rule in options.rules:
        if rule not in RULES:
            raise CannotCheck(unknown("rule", rule, RULES))
    if options.range is not None:
        options.mode = RANGE
    elif options.push is not None:
        options.mode = PUSH


def _imply_mode(options: Options) -> None:
    env = os.environ
    options.is_implied = True
    if env.get("PRE_COMMIT_REMOTE_NAME"):
        options.mode = PUSH
    elif base := env.get("PRE_COMMIT_FROM_REF"):
        options.mode, options.range = RANGE, f"{base}..{env.get('PRE_COMMIT_TO_REF', '')}"
    else:
        options.mode = STAGED if env.get("GIT_INDEX_FILE") else ALL
