"""A virtual environment with this checkout installed, made on first use."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def prepare(extra: str) -> Path:
    """Returns the environment's folder of programs."""
    if sys.version_info < (3, 10):  # noqa: UP036 - this runs before pip can say so
        sys.exit("contract-hooks needs Python 3.10 or later")
    folder = ROOT / f".venv-{extra}-{sys.version_info.major}.{sys.version_info.minor}"
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    stamp = folder / "installed-from"
    wanted = f"{ROOT}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    if not stamp.exists() or stamp.read_bytes() != wanted:
        print(f"Installing into {folder.name} ...", file=sys.stderr, flush=True)
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        install = [programs / "python", "-m", "pip", "install", "--quiet", "-e", f".[{extra}]"]
        done = subprocess.run(install, cwd=ROOT, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{done.stdout}{done.stderr}pip could not install the project")
        stamp.write_bytes(wanted)
    return programs
