"""Time whole processes in turn, and check that each gave the verdict that it should."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from scratch import Repo

# A child starts with its parent's peak, so memory is measured from a small go-between.
_PEAK = """\
import os, sys
pid = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
peak = os.wait4(pid, 0)[2].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print(f"\\n{peak}", file=sys.stderr)
"""


@dataclass
class Job:
    repo: Repo
    command: Sequence[str]
    status: int = 0
    says: str = ""
    input: bytes = b""
    env: dict[str, str] = field(default_factory=dict)
    reset: Callable[[], object] | None = None  # runs afterwards, and is not timed

    def _run(self, command: Sequence[str]) -> tuple[float, subprocess.CompletedProcess[bytes]]:
        env = self.repo.env | self.env
        start = time.perf_counter()
        done = subprocess.run(
            command, cwd=self.repo.path, env=env, input=self.input, capture_output=True
        )
        elapsed = time.perf_counter() - start
        if self.reset:
            self.reset()
        return elapsed * 1000, done

    def milliseconds(self) -> float:
        elapsed, done = self._run(self.command)
        output = done.stdout + done.stderr
        if done.returncode != self.status or self.says.encode() not in output:
            sys.exit(f"wrong verdict from {self.command}: {done.returncode}\n{output[:2000]!r}")
        return elapsed

    def megabytes(self) -> float:
        _, done = self._run([sys.executable, "-S", "-c", _PEAK, *self.command])
        return float(done.stderr.split()[-1])


def medians(jobs: Sequence[Job], runs: int) -> list[float]:
    """In milliseconds. The jobs alternate, and the first round only warms up."""
    rounds = [[job.milliseconds() for job in jobs] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = (f"{c:,.{0 if c >= 100 else 1}f}" if isinstance(c, float) else str(c) for c in cells)
    print(f"| {' | '.join(texts)} |", flush=True)


def against(ratio: float, *, at_least: float = 0, at_most: float = float("inf")) -> str:
    return f"{ratio:.2f}x" + ("" if at_least <= ratio <= at_most else " MISSED")
