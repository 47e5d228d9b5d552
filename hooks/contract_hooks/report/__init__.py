"""Findings as text, JSON, GitHub annotations or SARIF. Each is written as it arrives."""

from collections.abc import Iterable

from contract_hooks.policy.findings import Finding

FORMATS = ("text", "json", "github", "sarif")


def report(findings: Iterable[Finding], format_name: str) -> None:
    if format_name == "text":
        from contract_hooks.report.text import render
    elif format_name == "json":
        from contract_hooks.report.json_report import render
    elif format_name == "github":
        from contract_hooks.report.github import render
    else:
        from contract_hooks.report.sarif import render
    for line in render(findings):
        print(line)
