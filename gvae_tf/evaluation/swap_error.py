"""How near a swap comes to the true picture, where poses are aligned between classes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.padding import picture_lines
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.measure import Measure
from gvae_tf.models import Codes
from gvae_tf.networks.scaling import resized

SWAPS = 2000


class Swaps(NamedTuple):
    """Indices of images. A truth has its content's class, and its transformation's pose."""

    truths: NDArray[np.int64]
    contents: NDArray[np.int64]
    transformations: NDArray[np.int64]


def swap_error(coder: Coder, data: GroupedImages, codes: Codes) -> float | None:
    """The mean squared error, on pixels 0..1, of class A drawn in pose v against A's true picture.

    The content comes from a random image of A, and the transformation from a random image of
    another class in pose v. Padding does not count. None if no two classes share a pose.
    """
    if (swaps := draw_swaps(data)) is None:
        return None
    drawn = coder.decode(codes.content[swaps.contents], codes.transformation[swaps.transformations])
    # At the size of the data, as the baselines are.
    drawn = np.asarray(resized(drawn.astype(np.float32), data.image_shape))
    return _error(drawn, data.images[swaps.truths])


def swap_baselines(data: GroupedImages, training: GroupedImages | None) -> dict[str, float]:
    """The errors of pictures that need no model, in the same swaps."""
    if (swaps := draw_swaps(data)) is None:
        return {}
    truths = data.images[swaps.truths]
    errors = {
        "content_picture": _error(data.images[swaps.contents], truths),
        "transformation_picture": _error(data.images[swaps.transformations], truths),
    }
    assert data.poses is not None
    poses, pose_ids = np.unique(data.poses[swaps.truths], return_inverse=True)
    if training and training.poses is not None and np.isin(poses, training.poses).all():
        means = [training.images[training.poses == pose].mean(0, np.float32) for pose in poses]
        errors["mean_of_pose"] = _error(np.array(means)[pose_ids], truths)
    return errors


def draw_swaps(data: GroupedImages) -> Swaps | None:
    if data.poses is None:
        return None
    classes, (_, poses) = data.class_ids, np.unique(data.poses, return_inverse=True)
    classes_in_pose = np.bincount(np.unique(np.stack([poses, classes]), axis=1)[0])
    shared = np.flatnonzero(classes_in_pose[poses] > 1)
    if not len(shared):
        return None
    random = np.random.RandomState(0)
    truths = random.choice(shared, SWAPS)
    contents = [random.choice(np.flatnonzero(classes == a)) for a in classes[truths]]
    others = (np.flatnonzero((poses == poses[i]) & (classes != classes[i])) for i in truths)
    return Swaps(truths, np.array(contents), np.array(list(map(random.choice, others))))


def _error(drawn: NDArray[Any], truths: NDArray[np.uint8]) -> float:
    rows, columns = picture_lines(truths)
    squares = np.square(drawn.astype(np.float32) - truths)
    return float(squares[rows[:, :, None] & columns[:, None]].mean(dtype=np.float64)) / 255**2


SWAP_ERROR = Measure(
    "swap_error",
    lambda scored: swap_error(scored.coder, scored.data, scored.codes),
    needs=lambda scored: scored.coder.model.swaps,
    title="Swap error",
    meaning="Mean squared error of a swap against the true image, on pixels from 0 to 1. Lower is "
    "better.",
)
