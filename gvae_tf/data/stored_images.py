"""Images that stay on disk, so that data may be larger than memory."""

import copy
import math
import threading
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.pixel_values import as_grey
from gvae_tf.errors import UserError

ALIGNMENT = 64  # TensorFlow's, in bytes.


class StoredImages:
    """The rows of a file of raw images, or vectors. Indexing its first axis gives an array.

    Rows are read rather than mapped, since mapped pages would count as the process's memory.
    """

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: str, grey: bool) -> None:
        self.dtype = np.dtype(dtype)
        self._path, self._row_shape, self._grey = path, shape[1:], grey
        self._rows = np.arange(shape[0])
        self._file = _SharedFile(path)

    @property
    def shape(self) -> tuple[int, ...]:
        *sides, last = self._row_shape
        return (len(self), *sides, 1 if self._grey else last)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        return len(self._rows)

    def subset(self, chosen: NDArray[Any]) -> "StoredImages":
        """Like indexing, but nothing is read."""
        part = copy.copy(self)
        part._rows = self._rows[chosen]
        return part

    def __getitem__(self, key: Any) -> NDArray[Any]:
        rows = self._rows[key]
        values = np.empty((rows.size, math.prod(self._row_shape)), self.dtype)
        for row, place in zip(rows.ravel().tolist(), values, strict=True):
            if self._file.read_into(place, row * place.nbytes) != place.nbytes:
                raise UserError(f"{self._path.parent} is damaged: delete it and run again.")
        images = values.reshape(*rows.shape, *self._row_shape)
        return as_grey(images) if self._grey else images

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        starts = range(0, len(self), 256)
        return np.concatenate([self[start : start + 256] for start in starts], dtype=dtype)


class _SharedFile:
    """Stays open, so that a run goes on if its data is prepared anew meanwhile."""

    def __init__(self, path: Path) -> None:
        self._file, self._lock = path.open("rb", buffering=0), threading.Lock()
        weakref.finalize(self, self._file.close)

    def read_into(self, place: NDArray[Any], offset: int) -> int | None:
        with self._lock:
            self._file.seek(offset)
            return self._file.readinto(place.data)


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
