"""Judge a change. With no mode, the mode follows from how git or pre-commit called."""

from contract_hooks.commands import check_options
from contract_hooks.repo import git
from contract_hooks.repo.objects import Objects


def main(argv: list[str], rule: str | None = None, prog: str = "contract-hooks check") -> int:
    options = check_options.parse(argv, prog, __doc__, rule)
    # git works on the other core while the rest is imported.
    objects = Objects()
    is_staged = options.mode == check_options.STAGED
    staged_diff = git.start(*git.index_diff("HEAD")) if is_staged else None

    from contract_hooks.commands.verdict import Verdict
    from contract_hooks.policy.findings import exit_status
    from contract_hooks.repo.repository import Repository

    verdict = Verdict(Repository(objects), options.rules, options.policy_from)
    findings = verdict.of(options, staged_diff)
    if findings or verdict.coverage or options.format != "text":
        from contract_hooks.report import report
        from contract_hooks.report.terminal import say, warn

        report(findings, options.format)
        if verdict.coverage:
            (say if options.format == "text" else warn)(verdict.coverage)
    return exit_status(findings)
