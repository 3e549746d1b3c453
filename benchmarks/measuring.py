"""Clocks, a memory gauge, and the yardstick. Each measurement has a process of its own."""

import os
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# A child starts with its parent's peak, so a small process must stand between us and it.
_GAUGE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Reading(NamedTuple):
    seconds: float
    mebibytes: float
    """The peak of resident memory."""


def gauged(*command: object, source: Path | None = None) -> tuple[Reading, list[str]]:
    """One run of a program, and the lines that it prints. Python looks in `source` first."""
    ran = subprocess.run(
        [sys.executable, "-c", _GAUGE, *map(str, command)],
        capture_output=True,
        text=True,
        env=os.environ | ({"PYTHONPATH": str(source)} if source else {}),
    )
    if ran.returncode:
        raise RuntimeError(f"{command} failed:\n{ran.stderr}")
    *lines, last = ran.stdout.splitlines()
    seconds, peak = map(float, last.split())
    return Reading(seconds, peak / 2 ** (20 if sys.platform == "darwin" else 10)), lines


def command(*arguments: object, runs: int = 1, source: Path | None = None) -> Reading:
    """The median of some runs of `sanet`, from its start to its end."""
    program = sys.executable, "-m", "sanet", *arguments
    return statistics.median_low(gauged(*program, source=source)[0] for _ in range(runs))


def python(setup: str, statement: str, runs: int = 1) -> Reading:
    """The median of some runs of a statement, after its setup."""
    program = (
        f"import sanet, statistics, timeit\n{setup}\n"
        f"times = timeit.repeat({statement!r}, number=1, repeat={runs}, globals=globals())\n"
        "print(statistics.median_low(times))"
    )
    reading, lines = gauged(sys.executable, "-c", program)
    return reading._replace(seconds=float(lines[-1]))


def yardstick(side: int) -> float:
    """Y: the seconds that 250 GFLOP of float32 matrix product take, by the faster library."""
    setups = (
        f"import {name}; m = {name}.ones(({side}, {side}), dtype={name}.float32)"
        for name in ("numpy", "torch")
    )
    return min(python(setup, "m @ m", 5).seconds for setup in setups) * 250e9 / (2 * side**3)


def instructions() -> str:
    """The widest that this processor has."""
    from numpy._core._multiarray_umath import __cpu_features__ as features

    return next((name for name in ("AVX512F", "AVX2", "AVX", "ASIMD") if features[name]), "SSE")
