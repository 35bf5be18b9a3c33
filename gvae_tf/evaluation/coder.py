"""A model as functions between NumPy arrays of any length."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.models import Codes, GroupedVAE

BATCH_SIZE = 128


class Coder:
    def __init__(self, model: GroupedVAE) -> None:
        image = tf.TensorSpec((None, *model.image_shape), tf.uint8)
        codes = [tf.TensorSpec((None, n)) for n in (model.content_dims, model.transformation_dims)]
        self._encode = tf.function(model.encode, input_signature=[image])
        self._decode = tf.function(model.decode, input_signature=codes)
        self._decoder_output = tf.function(
            lambda content, transformation: model.decoder([content, transformation]), codes
        )

    def encode(self, images: NDArray[np.uint8]) -> Codes:
        return _in_batches(self._encode, images)

    def decode(self, content: NDArray[Any], transformation: NDArray[Any]) -> NDArray[np.uint8]:
        """Images for codes whose leading axes broadcast against each other."""
        return _broadcast(self._decode, content, transformation)

    def decoder_output(self, content: NDArray[Any], transformation: NDArray[Any]) -> NDArray[Any]:
        """Like `decode`, but f(y, z) itself: standardised, neither rounded nor clipped."""
        return _broadcast(self._decoder_output, content, transformation)


def _broadcast(function: Callable[..., Any], *codes: NDArray[Any]) -> NDArray[Any]:
    leading = np.broadcast_shapes(*(code.shape[:-1] for code in codes))
    rows = [
        np.broadcast_to(code, (*leading, code.shape[-1])).reshape(-1, code.shape[-1]).astype("f4")
        for code in codes
    ]
    images = _in_batches(function, *rows)
    return images.reshape(*leading, *images.shape[1:])


def _in_batches(function: Callable[..., Any], *arrays: NDArray[Any]) -> Any:
    batches = [
        function(*(array[start : start + BATCH_SIZE] for array in arrays))
        for start in range(0, len(arrays[0]), BATCH_SIZE)
    ]
    return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *batches)
