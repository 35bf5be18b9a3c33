"""Shares work among the cores, where NumPy, Pillow or TensorFlow lets go of Python's lock."""

import collections
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

# Each thread holds its item's working memory, such as a whole decoded picture.
MOST_THREADS = 4


def cores() -> int:
    """That this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`. It runs only a few items ahead, so memory does not grow with their number."""
    threads = min(cores(), MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    try:
        tasks = (pool.submit(function, item) for item in items)
        running = collections.deque(itertools.islice(tasks, threads))
        while running:
            running.extend(itertools.islice(tasks, 1))
            yield running.popleft().result()
    finally:
        # An abandoned generator may be collected in any thread, where waiting could deadlock.
        pool.shutdown(wait=False, cancel_futures=True)
