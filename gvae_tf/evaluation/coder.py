"""A model as functions between NumPy arrays of any length."""

from collections.abc import Callable
from typing import Any, Protocol

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.models import GroupModel
from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.inventory import named_layers
from gvae_tf.threads import in_threads

BATCH_SIZE = 128
# The tokens of more pictures would not stay in the processor's cache.
TRUNK_BATCH_SIZE, REDRAWN = 8, 16


class Redrawer(Protocol):
    def __call__(self, transformations: NDArray[Any], subjects: NDArray[Any] | None = None) -> Any:
        """Draws the `subjects`, by number and by default all, in `transformations`, `[..., dims]`.
        The leading axes of both broadcast."""


class Coder:
    """Encodes and decodes in batches, with each function traced once."""

    def __init__(self, model: GroupModel) -> None:
        self.model, self._has_encoded = model, False
        self._encode = tf.function(model.encode, [model.example_spec], autograph=False)
        has_trunk = any(isinstance(layer, Dinov2) for layer in named_layers(model).values())
        self._encoded_at_once = TRUNK_BATCH_SIZE if has_trunk else BATCH_SIZE
        if codes := model.decoder_specs:
            self._decode = tf.function(model.decode, codes, autograph=False)
            self._decoder_output = tf.function(model.decoder_output, codes, autograph=False)
        # It leaves out the content's network, which may be a trunk.
        self._transformations = tf.function(
            lambda images: model.encode(images).transformation,
            [model.example_spec],
            autograph=False,
        )
        if model.sees_pictures:
            groups = tf.TensorSpec((None, None, *model.image_shape), tf.uint8)
            self._redraw = tf.function(model.redraw, [groups, codes[1]], autograph=False)

    def encode(self, images: Any) -> Any:
        """The model's own kind of codes, with arrays in them."""
        # A command that names one picture would spend longer on tracing than on all else.
        is_first, self._has_encoded = not self._has_encoded, True
        if is_first and len(images) == 1:
            return in_batches(self.model.encode, images)
        return in_batches(self._encode, images, size=self._encoded_at_once)

    def transformations(self, images: Any) -> NDArray[Any]:
        return in_batches(self._transformations, images)

    def redrawer(self, images: Any, content: NDArray[Any] | None = None) -> Redrawer:
        """`images` has a picture of each subject, or several: `[subjects, pictures, H, W, C]`.
        `content` spares encoding them, if their codes are known."""
        is_pooled = images.ndim > 1 + len(self.model.image_shape)
        if is_pooled and not self.model.POOLS:
            raise UserError("This model cannot join several pictures of one subject: give one.")
        if content is None and not self.model.sees_pictures:
            content = (self.model.encode_groups if is_pooled else self.encode)(images).content

        def of_pictures(subjects: NDArray[Any], transformations: NDArray[Any]) -> Any:
            pictures = images[subjects[:, 0].astype(int)]
            return self._redraw(pictures if is_pooled else pictures[:, None], transformations)

        def redraw(transformations: NDArray[Any], subjects: NDArray[Any] | None = None) -> Any:
            subjects = np.arange(len(images)) if subjects is None else subjects
            if not self.model.sees_pictures:
                return self.decode(np.asarray(content)[subjects], transformations)
            return _broadcast(of_pictures, subjects[..., None], transformations, size=REDRAWN)

        return redraw

    def decode(self, *codes: NDArray[Any]) -> NDArray[np.uint8]:
        """Images for the codes that the model decodes, whose leading axes may broadcast."""
        return _broadcast(self._decode, *codes)

    def decoder_output(self, *codes: NDArray[Any]) -> NDArray[Any]:
        """Like `decode`, but f(y, z) itself: standardised, neither rounded nor clipped."""
        return _broadcast(self._decoder_output, *codes)


def class_tokens(trunk: Dinov2, images: Any) -> NDArray[Any]:
    spec = tf.TensorSpec((None, *images.shape[1:]), tf.uint8)
    function = tf.function(
        lambda some: trunk.class_token(trunk.lower(some)), [spec], autograph=False
    )
    return in_batches(function, images, size=TRUNK_BATCH_SIZE)


def _broadcast(
    function: Callable[..., Any], *codes: NDArray[Any], size: int = BATCH_SIZE
) -> NDArray[Any]:
    leading = np.broadcast_shapes(*(code.shape[:-1] for code in codes))
    rows = [
        np.broadcast_to(code, (*leading, code.shape[-1])).reshape(-1, code.shape[-1]).astype("f4")
        for code in codes
    ]
    images = in_batches(function, *rows, size=size)
    return images.reshape(*leading, *images.shape[1:])


def in_batches(function: Callable[..., Any], *arrays: Any, size: int = BATCH_SIZE) -> Any:
    def of_batch(start: int) -> Any:
        return function(*(array[start : start + size] for array in arrays))

    batches = in_threads(of_batch, range(0, len(arrays[0]), size))
    return keras.tree.map_structure(lambda *parts: np.concatenate(parts), *batches)
