"""Makes new classes out of a batch's own, so that few classes teach what many would.

One random change is made to the whole batch. So the change never tells classes apart, and nothing
is assumed of what keeps the content: a mirrored 2 or a recoloured shirt need not be what it was.
"""

import math
from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers.replicas import rolled

MOST_TURN = math.radians(10)
MOST_LOG_ZOOM, MOST_LOG_STRETCH = 0.1, 0.05
MOST_SHIFT = 0.06  # Of a side.
MOST_LOG_GAIN, MOST_COLOUR_MIX = 0.2, 0.3
MOST_CUT_OFFSET = 0.2  # Of a side, from the centre.


class Alteration(keras.layers.Layer):
    """Warps and recolours uint8 images `[groups, members, H, W, C]`, and splices `splice_share` of
    the batches. Gives the images, and each group's class as two parts, `[groups, 2]`.

    Vectors `[groups, members, D]` are only spliced, on a random half of their features.
    """

    def __init__(self, splice_share: float, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.splice_share = splice_share
        self.seed_generator = keras.random.SeedGenerator(seed)

    def call(self, images: tf.Tensor, class_ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        if len(images.shape) > 3:
            images = self._recoloured(self._warped(images))
        return self._spliced(images, class_ids)

    def _warped(self, images: tf.Tensor) -> tf.Tensor:
        """To the nearest pixel, which keeps edges sharp and is one cheap gather."""
        height, width, channels = images.shape[2:]
        turn, zoom, stretch, mirror, right, down = tf.unstack(self._draws(6))
        cos, sin = tf.cos(turn * MOST_TURN), tf.sin(turn * MOST_TURN)
        zoom, stretch = zoom * MOST_LOG_ZOOM, stretch * MOST_LOG_STRETCH
        y, x = _from_centre(height)[:, None], _from_centre(width) * tf.where(mirror < 0, -1.0, 1.0)
        rows = tf.exp(zoom - stretch) * (sin * x + cos * y) + down * MOST_SHIFT * height
        columns = tf.exp(zoom + stretch) * (cos * x - sin * y) + right * MOST_SHIFT * width
        sources = _nearest(rows, height) * width + _nearest(columns, width)
        warped = tf.gather(tf.reshape(images, [-1, height * width, channels]), sources, axis=1)
        return tf.reshape(warped, tf.shape(images))

    def _recoloured(self, images: tf.Tensor) -> tf.Tensor:
        channels = images.shape[-1]
        mix = self._draws(channels, channels) * MOST_COLOUR_MIX
        # Columns that sum to 1 keep grey grey.
        mix += tf.eye(channels) - tf.reduce_mean(mix, axis=0)
        mix *= tf.exp(self._draws() * MOST_LOG_GAIN)
        colours = tf.cast(tf.reshape(images, [-1, channels]), tf.float32) @ mix
        return tf.reshape(tf.saturate_cast(colours + 0.5, tf.uint8), tf.shape(images))

    def _spliced(self, images: tf.Tensor, class_ids: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Beyond a random line, each group shows the group before it."""
        chance, angle, offset = tf.unstack(self._draws(3))
        splicing = (chance + 1) / 2 < self.splice_share
        if len(images.shape) == 3:
            beyond = self._draws(images.shape[-1]) > 0
        else:
            beyond = _beyond_line(angle * math.pi, offset * MOST_CUT_OFFSET, *images.shape[2:])
        second_ids = tf.where(splicing, rolled(class_ids), class_ids)
        spliced = tf.where(beyond & splicing, rolled(images), images)
        return spliced, tf.stack([class_ids, second_ids], axis=1)

    def _draws(self, *shape: int) -> tf.Tensor:
        return keras.random.uniform(shape, -1.0, 1.0, "float32", self.seed_generator)


def _beyond_line(
    angle: tf.Tensor, offset: tf.Tensor, height: int, width: int, channels: int
) -> tf.Tensor:
    y, x = _from_centre(height)[:, None] / height, _from_centre(width) / width
    return tf.repeat((tf.cos(angle) * y + tf.sin(angle) * x > offset)[..., None], channels, axis=-1)


def _from_centre(side: int) -> tf.Tensor:
    return tf.range(side, dtype=tf.float32) - (side - 1) / 2


def _nearest(from_centre: tf.Tensor, side: int) -> tf.Tensor:
    return tf.cast(tf.clip_by_value(tf.round(from_centre + (side - 1) / 2), 0, side - 1), tf.int32)
