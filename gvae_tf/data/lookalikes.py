"""Ways to choose a batch's classes. Among many classes, random ones are too easy to tell apart."""

import math

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from gvae_tf.data.grouped_images import GroupedImages

REACH = 4  # Places to either side in the order of likeness.
IMAGES_AVERAGED, SIDE = 32, 32
# Clustering costs the square of this.
CLASSES_AT_ONCE = 2048


class Lookalikes:
    """Turns `[groups]` large random integers into classes, in sets of `size` that look alike.

    Every class is equally likely in every place. A set's groups lie apart in the batch, so that
    splicing neighbours joins unlike classes.
    """

    def __init__(self, data: GroupedImages, size: int) -> None:
        self._size = size
        order = in_order_of_likeness(data) if size > 1 else np.arange(len(data.class_sizes))
        self._order = tf.constant(order, tf.int64)

    def __call__(self, draws: tf.Tensor) -> tf.Tensor:
        groups, classes = draws.shape[0], self._order.shape[0]
        sets = math.ceil(groups / self._size)
        firsts = tf.tile(draws[:sets], [self._size])[:groups]
        offsets = draws[sets:] % (2 * REACH) - REACH
        offsets = tf.pad(tf.where(offsets < 0, offsets, offsets + 1), [[sets, 0]])
        return tf.gather(self._order, (firsts + offsets) % classes)


def in_order_of_likeness(data: GroupedImages) -> NDArray[np.int64]:
    """The classes as the leaves of Ward's tree over their mean pictures."""
    classes = np.arange(len(data.class_sizes))
    parts = np.array_split(classes, math.ceil(len(classes) / CLASSES_AT_ONCE))
    # Features count alike whatever their units, and each is rounded as finely as a pixel.
    unit = np.array(data.pixel_statistics()[1]) / 64 if data.are_vectors else 1
    means = (np.stack([_mean_picture(data, c) / unit for c in part.tolist()]) for part in parts)
    return np.concatenate([part[_leaves(m)] for part, m in zip(parts, means, strict=True)])


def _mean_picture(data: GroupedImages, class_id: int) -> NDArray[np.float64]:
    start, size = data.class_starts[class_id], data.class_sizes[class_id]
    images = data.images[start + np.arange(0, size, math.ceil(size / IMAGES_AVERAGED))]
    if not data.are_vectors:
        stride = math.ceil(max(data.image_shape[:2]) / SIDE)
        images = images[:, ::stride, ::stride]
    return images.mean(axis=0, dtype=np.float64).ravel()


def _leaves(pictures: NDArray[np.float64]) -> NDArray[np.int64]:
    if len(pictures) < 2:
        return np.zeros(1, np.int64)
    # Whole numbers multiply exactly, so a run resumes with the same order on any machine.
    pictures = np.round(pictures)
    pictures -= pictures[0]
    products = pictures @ pictures.T
    squares = np.diag(products)
    distances = np.sqrt(squareform(squares[:, None] + squares - 2 * products))
    return hierarchy.leaves_list(hierarchy.linkage(distances, "ward"))
