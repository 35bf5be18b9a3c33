"""Images that stay on disk, or come into memory once, for NumPy and TensorFlow alike."""

import copy
import itertools
import math
import threading
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.pixel_values import as_grey
from gvae_tf.errors import UserError
from gvae_tf.threads import in_threads

ALIGNMENT = 64  # TensorFlow's, in bytes.
BYTES_AT_ONCE = 2**21


def consecutive_runs(rows: NDArray[Any]) -> Iterator[tuple[int, int]]:
    """Where each run starts and ends among `rows`. Rows that follow each other are read at once."""
    starts = np.flatnonzero(np.diff(rows, prepend=-2) != 1).tolist()
    return itertools.pairwise([*starts, len(rows)])


class StoredImages:
    """The rows of a file of raw images, or vectors. Indexing its first axis gives an array.

    Rows are read rather than mapped, since mapped pages would count as the process's memory.
    """

    def __init__(self, path: Path, shape: tuple[int, ...], dtype: str) -> None:
        self.dtype, self.ndim = np.dtype(dtype), len(shape)
        self._path, self._row_shape, self._grey = path, shape[1:], False
        self._rows = np.arange(shape[0])
        # It stays open while any subset lives, so a run goes on if its data is prepared anew.
        self._file, self._lock = path.open("rb"), threading.Lock()
        weakref.finalize(self._lock, self._file.close)

    @property
    def shape(self) -> tuple[int, ...]:
        *sides, last = self._row_shape
        return (len(self), *sides, 1 if self._grey else last)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def __len__(self) -> int:
        return len(self._rows)

    def subset(self, chosen: NDArray[Any] | slice, grey: bool = False) -> StoredImages:
        """Like indexing, but nothing is read. Under `grey`, RGB images give their luma."""
        part = copy.copy(self)
        part._rows, part._grey = self._rows[chosen], grey or self._grey
        return part

    def __getitem__(self, key: Any) -> NDArray[Any]:
        rows = self._rows[key]
        values = np.empty((rows.size, math.prod(self._row_shape)), self.dtype)
        for start, end in consecutive_runs(rows.ravel()):
            with self._lock:
                self._file.seek(rows.flat[start] * values[0].nbytes)
                if self._file.readinto(values[start:end].data) != values[start:end].nbytes:
                    raise UserError(f"{self._path.parent} is damaged: delete it and run again.")
        images = values.reshape(*rows.shape, *self._row_shape)
        return as_grey(images) if self._grey else images

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Aligned, so that TensorFlow can share its memory."""
        memory = np.empty(self.nbytes + ALIGNMENT, np.uint8)
        memory = memory[-memory.ctypes.data % ALIGNMENT :][: self.nbytes]
        images = memory.view(self.dtype).reshape(self.shape)
        step = 1 + BYTES_AT_ONCE // max(1, images[:1].nbytes)

        def fill(start: int) -> None:
            images[start : start + step] = self[start : start + step]

        # Touching new memory takes longer than reading.
        list(in_threads(fill, range(0, len(self), step)))
        return np.asarray(images, dtype)


type Images = NDArray[Any] | StoredImages


def gatherer(images: Images) -> Callable[[tf.Tensor], tf.Tensor]:
    """Indexes `images` within tf.data, with no Python if they are in memory."""
    if isinstance(images, StoredImages):
        return lambda indices: tf.ensure_shape(
            tf.numpy_function(images.__getitem__, [indices], images.dtype, stateful=False),
            indices.shape + images.shape[1:],
        )
    shareable = images.ctypes.data % ALIGNMENT == 0 and images.flags.carray
    # tf.data would copy a captured tensor, and gathering straight from the variable copies it too.
    with tf.device("CPU"):
        shared = tf.experimental.dlpack.from_dlpack(images.__dlpack__()) if shareable else images
        pixels = tf.Variable(shared, trainable=False)
    return lambda indices: tf.gather(pixels.read_value(), indices)
