"""The one rule by which pictures come to a model's size."""

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

PADDING_GREY = 128.0


def fit(images: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """Scales uint8 `[..., H, W, C]` to fit, keeping the aspect ratio, and centres it on mid-grey.

    It uses TensorFlow's operations alone, so that an exported model can apply the same rule.
    """
    size = tf.cast(tf.shape(images)[-3:-1], tf.float32)
    scaled = tf.round(size * tf.reduce_min([height, width] / size))
    scaled = tf.cast(tf.maximum(scaled, 1), tf.int32)
    resized = tf.image.resize(images, scaled, antialias=True) - PADDING_GREY
    padded = tf.image.resize_with_crop_or_pad(resized, height, width) + PADDING_GREY
    return tf.saturate_cast(tf.round(padded), tf.uint8)


def fit_all(
    images: list[NDArray[np.uint8]] | NDArray[np.uint8], image_shape: tuple[int, int, int]
) -> NDArray[np.uint8]:
    """`fit` for `[H, W]` or `[H, W, C]` arrays, which may differ in size."""
    fitted = np.empty((len(images), *image_shape), np.uint8)
    for shape in {image.shape for image in images}:
        chosen = [index for index, image in enumerate(images) if image.shape == shape]
        alike = np.stack([np.atleast_3d(images[index]) for index in chosen])
        fitted[chosen] = fit(alike, *image_shape[:2])
    return fitted
