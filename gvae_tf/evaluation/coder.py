"""A model as functions between NumPy arrays of any length."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.models import GroupModel
from gvae_tf.threads import in_threads

BATCH_SIZE = 128


class Coder:
    """Encodes and decodes in batches, with each function traced once."""

    def __init__(self, model: GroupModel) -> None:
        self.model = model
        self._encode = tf.function(model.encode, input_signature=[model.example_spec])
        if codes := model.decoder_specs:
            self._decode = tf.function(model.decode, input_signature=codes)
            self._decoder_output = tf.function(model.decoder_output, input_signature=codes)

    def encode(self, images: Any) -> Any:
        """The model's own kind of codes, with arrays in them."""
        return _in_batches(self._encode, images)

    def decode(self, *codes: NDArray[Any]) -> NDArray[np.uint8]:
        """Images for the codes that the model decodes, whose leading axes may broadcast."""
        return _broadcast(self._decode, *codes)

    def decoder_output(self, *codes: NDArray[Any]) -> NDArray[Any]:
        """Like `decode`, but f(y, z) itself: standardised, neither rounded nor clipped."""
        return _broadcast(self._decoder_output, *codes)


def _broadcast(function: Callable[..., Any], *codes: NDArray[Any]) -> NDArray[Any]:
    leading = np.broadcast_shapes(*(code.shape[:-1] for code in codes))
    rows = [
        np.broadcast_to(code, (*leading, code.shape[-1])).reshape(-1, code.shape[-1]).astype("f4")
        for code in codes
    ]
    images = _in_batches(function, *rows)
    return images.reshape(*leading, *images.shape[1:])


def _in_batches(function: Callable[..., Any], *arrays: NDArray[Any]) -> Any:
    def of_batch(start: int) -> Any:
        return function(*(array[start : start + BATCH_SIZE] for array in arrays))

    batches = in_threads(of_batch, range(0, len(arrays[0]), BATCH_SIZE))
    return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *batches)
