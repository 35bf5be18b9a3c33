"""Timing, and tables of the results."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence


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
