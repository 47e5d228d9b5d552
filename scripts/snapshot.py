"""This checkout as it is on disk, as a git repository that pre-commit can install from."""

import shutil
import subprocess
from pathlib import Path

from environment import ROOT


def snapshot(folder: Path, env: dict[str, str]) -> tuple[str, str]:
    """Returns its URL and its commit. pre-commit installs only what is committed."""
    shutil.copytree(ROOT / "hooks", folder / "hooks", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, folder)
    for command in ("init -q", "add -A", "commit -q -m snapshot", "rev-parse HEAD"):
        output = subprocess.check_output(["git", *command.split()], cwd=folder, env=env, text=True)
    return folder.as_uri(), output.strip()
