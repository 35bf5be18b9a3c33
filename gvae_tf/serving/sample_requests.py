"""Made-up inputs for any signature, so that no user's picture goes into an export."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

MEMBERS = 2
Request = dict[str, NDArray[Any]]


def sample_request(specs: Sequence[tf.TensorSpec], rows: int) -> Request:
    random = np.random.default_rng(0)
    return {spec.name: _sample(spec, rows, random) for spec in specs}


def _sample(spec: tf.TensorSpec, rows: int, random: np.random.Generator) -> NDArray[Any]:
    shape = [rows, *(size or MEMBERS for size in spec.shape[1:])]
    if spec.dtype == tf.string:
        pictures = random.integers(256, size=(rows, 24, 32, 3), dtype=np.uint8)
        formats = (tf.io.encode_jpeg, tf.io.encode_png)
        return np.array([formats[row % 2](pictures[row]).numpy() for row in range(rows)], object)
    if spec.dtype == tf.bool:
        return np.ones(shape, bool)
    if spec.dtype == tf.uint8:
        return random.integers(256, size=shape, dtype=np.uint8)
    return random.standard_normal(shape, np.float32)
