"""The one rule by which pictures come to a model's size."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.config.data import DEFAULT_SIDE, IMAGE_SIZE, OWN_SHAPE
from gvae_tf.config.kinds import LARGEST_SIDE, SMALLEST_SIDE
from gvae_tf.config.trunks import PATCH

PADDING_GREY = 128
# Pictures that tell the usual shape.
SHAPES_SAMPLED = 32

Pictures = Sequence[NDArray[np.uint8]] | NDArray[np.uint8]
Shapes = Iterable[tuple[int, ...]]


def height_and_width(image_size: str | int | None, shapes: Shapes = ()) -> tuple[int, int]:
    """`shapes` are those of some of the pictures, and are read only if `image_size` needs them."""
    size = IMAGE_SIZE.parse(image_size or DEFAULT_SIDE)
    if size.startswith(OWN_SHAPE):
        return _usual_size(shapes, int(size.removeprefix(OWN_SHAPE)))
    return int(size.split("x")[-1]), int(size.split("x")[0])


def _usual_size(shapes: Shapes, side: int) -> tuple[int, int]:
    """Small pictures are not enlarged. Larger ones come to whole patches of a trunk."""
    sizes = np.array([shape[:2] for shape in shapes] or [(side, side)]).clip(1)
    # The mean, so that a mix of tall and wide pictures gets a square.
    stretch = np.exp(np.log(sizes[:, 0] / sizes[:, 1]).mean() * np.array([0.5, -0.5]))
    own_side = np.median(sizes.prod(axis=1)) ** 0.5
    most = min(side, LARGEST_SIDE / stretch.max())
    unit = PATCH if own_side > most >= DEFAULT_SIDE else 1
    counts = np.round(min(own_side, most) * stretch / unit)
    height, width = (counts.clip(1, LARGEST_SIDE // unit) * unit).clip(SMALLEST_SIDE)
    return int(height), int(width)


def fit(images: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """Scales uint8 `[..., H, W, C]` to fit, keeping the aspect ratio, and centres it on mid-grey.

    It uses TensorFlow's operations alone, so that an exported model can apply the same rule.
    """
    size = tf.cast(tf.shape(images)[-3:-1], tf.float32)
    scaled = tf.round(size * tf.reduce_min(tf.cast([height, width], tf.float32) / size))
    scaled = tf.cast(tf.maximum(scaled, 1), tf.int32)
    resized = tf.image.resize(images, scaled, antialias=True) - PADDING_GREY
    padded = tf.image.resize_with_crop_or_pad(resized, height, width) + PADDING_GREY
    return tf.saturate_cast(tf.round(padded), tf.uint8)


def fit_all(images: Pictures, image_shape: tuple[int, ...]) -> NDArray[np.uint8]:
    """`fit` for `[H, W]` or `[H, W, C]` arrays, which may differ in size."""
    fitted = np.empty((len(images), *image_shape), np.uint8)
    for shape in {image.shape for image in images}:
        chosen = [index for index, image in enumerate(images) if image.shape == shape]
        alike = np.stack([np.atleast_3d(images[index]) for index in chosen], dtype=np.uint8)
        fitted[chosen] = alike if shape[:2] == image_shape[:2] else fit(alike, *image_shape[:2])
    return fitted


def fit_one(image: NDArray[np.uint8], height: int, width: int) -> NDArray[np.uint8]:
    """`fit` for one array `[H, W, 3]`."""
    return (
        image if image.shape[:2] == (height, width) else _traced_fit(image, height, width).numpy()
    )


_traced_fit = tf.function(
    fit,
    input_signature=[tf.TensorSpec((None, None, 3), tf.uint8), *[tf.TensorSpec((), tf.int32)] * 2],
    autograph=False,
)


def over_grey(pixels: Any) -> Any:
    """Lays an array or tensor of wide integers, whose last channel is alpha, over mid-grey."""
    colours, alpha = pixels[..., :-1], pixels[..., -1:]
    return (colours * alpha + PADDING_GREY * (255 - alpha) + 127) // 255


def to_grey(pixels: Any) -> Any:
    """The luma (ITU-R 601) of an int32 array or tensor of RGB. It comes after `fit`."""
    return (299 * pixels[..., :1] + 587 * pixels[..., 1:2] + 114 * pixels[..., 2:] + 500) // 1000
