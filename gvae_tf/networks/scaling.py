"""How a network brings pictures to its own size and range of values."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from gvae_tf.networks.grids import ImageShape
from gvae_tf.networks.inventory import named_layers

type Statistic = float | Sequence[float]


class PixelFormat(NamedTuple):
    """Of the examples that an encoder is made for."""

    shape: ImageShape
    mean: Statistic
    stddev: Statistic


@keras.saving.register_keras_serializable("gvae_tf")
class PixelScale(keras.layers.Layer):
    """(pixels - mean) / stddev, or under `invert` the way back. Each may be given by channel.

    A network with this layer takes or draws pixels from 0 to 255, and not standardised ones. With a
    `size`, it also scales the longer side of a picture to that.
    """

    def __init__(
        self,
        mean: Statistic,
        stddev: Statistic,
        size: int | None = None,
        invert: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.mean, self.stddev = np.array(mean, float), np.array(stddev, float)
        self.size, self.invert = size, invert

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        if self.invert:
            pixels = tf.cast(pixels, tf.float32) * self.stddev + self.mean
        else:
            pixels = standardised(pixels, self.mean, self.stddev)
        return resized(pixels, with_longer_side(pixels.shape[1:], self.size))

    def get_config(self) -> dict[str, Any]:
        scale = {"mean": self.mean.tolist(), "stddev": self.stddev.tolist()}
        return {**super().get_config(), **scale, "size": self.size, "invert": self.invert}


def own_scale(network: keras.Layer) -> PixelScale | None:
    layers = named_layers(network).values()
    return next((layer for layer in layers if isinstance(layer, PixelScale)), None)


def scaled_input(pixels: PixelFormat, size: int | None) -> tuple[Any, Any]:
    """An encoder's input, and that input standardised and resized."""
    images = keras.Input(pixels.shape, dtype="uint8")
    return images, PixelScale(pixels.mean, pixels.stddev, size)(images)


def standardised(pixels: tf.Tensor, mean: ArrayLike, stddev: ArrayLike) -> tf.Tensor:
    return (tf.cast(pixels, tf.float32) - np.array(mean)) * (1 / np.array(stddev))


def with_longer_side(shape: ImageShape, size: int | None) -> ImageShape:
    if size is None or len(shape) == 1:
        return tuple(shape)
    return (*(max(1, round(side * size / max(shape[:2]))) for side in shape[:2]), shape[2])


def resized(images: Any, shape: ImageShape) -> Any:
    """Floats `[N, H, W, C]`, by a triangle filter. As two matrix products, since neither XLA nor
    LiteRT has TensorFlow's own."""
    if tuple(images.shape[1:]) == tuple(shape):
        return images
    for axis, side in enumerate(shape[:2], start=1):
        old = images.shape[axis]
        distances = (np.arange(old)[:, None] + 0.5) / old - (np.arange(side) + 0.5) / side
        weights = np.maximum(0, 1 - np.abs(distances) * min(old, side))
        lines = tf.tensordot(images, np.float32(weights / weights.sum(axis=0)), [[axis], [0]])
        images = tf.transpose(lines, np.insert([0, 1, 2], axis, 3))
    return images
