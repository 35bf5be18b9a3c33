"""Measures how quickly this processor would tune a trunk."""

import functools
import time

import tensorflow as tf

from gvae_tf.threads import MOST_THREADS, cores

ROWS, WIDTH, HIDDEN = 1024, 384, 1536
REPEATS = 5
# A step of tuning runs at about this share of the speed of its matrix products.
EFFICIENCY = 0.65
# A processor without bfloat16 imitates it, at no gain.
WORTHWHILE = 1.2


@functools.cache
def operations_a_second(precision: str) -> float:
    """Of floating point, in a step."""
    dtype, lanes = precision.removeprefix("mixed_"), min(cores(), MOST_THREADS)
    rows = [tf.cast(tf.random.stateless_normal((ROWS, WIDTH), (0, n)), dtype) for n in range(lanes)]
    kernel = tf.cast(tf.random.stateless_normal((WIDTH, HIDDEN), (1, 0)), dtype)
    products = tf.function(lambda rows, kernel: [one @ kernel for one in rows], autograph=False)

    def seconds() -> float:
        start = time.perf_counter()
        products(rows, kernel)
        return time.perf_counter() - start

    return EFFICIENCY * 2 * lanes * ROWS * WIDTH * HIDDEN / min(seconds() for _ in range(REPEATS))


def quicker_precision() -> str:
    half, whole = map(operations_a_second, ("mixed_bfloat16", "float32"))
    return "mixed_bfloat16" if half > WORTHWHILE * whole else "float32"
