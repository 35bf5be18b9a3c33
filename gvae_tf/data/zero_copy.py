"""Keeps a data set's pixels in memory once, for NumPy and TensorFlow alike."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

ALIGNMENT = 64  # TensorFlow's, in bytes.


def shareable_empty(shape: tuple[int, ...]) -> NDArray[np.uint8]:
    size = math.prod(shape)
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size].reshape(shape)


def as_variable(images: NDArray[Any]) -> tf.Variable:
    """On the same memory for `shareable_empty` arrays, and on a copy for others.

    A variable, since tf.data copies a captured tensor. Use `read_value()`: gathering straight from
    the variable copies it too.
    """
    shareable = images.ctypes.data % ALIGNMENT == 0 and images.flags.carray
    with tf.device("CPU"):
        pixels = tf.experimental.dlpack.from_dlpack(images.__dlpack__()) if shareable else images
        return tf.Variable(pixels, trainable=False)
