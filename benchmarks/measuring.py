"""Timing, and tables of the results."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# PyTorch is quicker if the C library keeps the memory that a step frees, as TensorFlow does itself.
TUNED_ALLOCATOR = {
    "MALLOC_TRIM_THRESHOLD_": str(2**32),
    "MALLOC_MMAP_THRESHOLD_": str(2**30),
}


class Step(NamedTuple):
    """Images a second, and floating-point operations an image."""

    speed: float
    operations: float


def pytorch_step(
    python: str, networks: str, steps: int, environment: dict[str, str], *flags: str
) -> Step:
    command = [python, "-m", "benchmarks.pytorch", f"--networks={networks}", f"--steps={steps}"]
    speed, gflop = subprocess.check_output([*command, *flags], env=os.environ | environment).split()
    return Step(float(speed), 1e9 * float(gflop))


def median_seconds(action: Callable[[], object], repeats: int) -> float:
    """After one call that is not counted."""
    action()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


def with_range(values: Sequence[float], digits: int) -> str:
    median, lowest, highest = (f"{f(values):.{digits}f}" for f in (statistics.median, min, max))
    return f"{median} ({lowest} to {highest})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
