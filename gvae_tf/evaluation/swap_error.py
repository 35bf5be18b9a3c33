"""How near a swap comes to the true picture, where poses are aligned between classes."""

import math
from collections.abc import Callable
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
VALUES_AT_ONCE = 2**19

# For a part of the swaps, so that only a few are in memory at once.
type Pictures = Callable[[slice], NDArray[Any]]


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
    drawn = drawn_for(coder, data, codes, swaps.contents, swaps.transformations)
    # At the size of the data, as the baselines are.
    return _mean_square(
        lambda part: np.asarray(resized(drawn[part].astype(np.float32), data.image_shape)),
        data.images[swaps.truths],
    )


def drawn_for(
    coder: Coder, data: GroupedImages, codes: Codes, contents: NDArray[Any], poses: NDArray[Any]
) -> NDArray[Any]:
    """The swaps between those images of `data`."""
    return coder.redrawer(data.images, codes.content)(codes.transformation[poses], contents)


def swap_baselines(data: GroupedImages, training: GroupedImages | None) -> dict[str, float]:
    """The errors of pictures that need no model, in the same swaps."""
    if (swaps := draw_swaps(data)) is None:
        return {}
    truths, floors = data.images[swaps.truths], stand_ins(data, training, swaps)
    return {name: _mean_square(pictures, truths) for name, pictures in floors.items()}


def stand_ins(
    data: GroupedImages, training: GroupedImages | None, swaps: Swaps
) -> dict[str, Pictures]:
    """What can take the place of the `swaps` without any model."""
    found: dict[str, Pictures] = {
        "content_picture": lambda part: data.images[swaps.contents[part]],
        "transformation_picture": lambda part: data.images[swaps.transformations[part]],
    }
    assert data.poses is not None
    poses, pose_ids = np.unique(data.poses[swaps.truths], return_inverse=True)
    if training and training.poses is not None and np.isin(poses, training.poses).all():
        means = np.array([_mean_picture(training, pose) for pose in poses])
        found["mean_of_pose"] = lambda part: means[pose_ids[part]]
    return found


def draw_swaps(data: GroupedImages) -> Swaps | None:
    if data.poses is None:
        return None
    classes, (_, poses) = data.class_ids, np.unique(data.poses, return_inverse=True)
    classes_in_pose = np.bincount(np.unique(np.stack([poses, classes]), axis=1)[0])
    shared = np.flatnonzero((classes_in_pose[poses] > 1) & (data.poses != ""))
    if not len(shared):
        return None
    random = np.random.RandomState(0)
    truths = random.choice(shared, SWAPS)
    contents = [random.choice(np.flatnonzero(classes == a)) for a in classes[truths]]
    others = (np.flatnonzero((poses == poses[i]) & (classes != classes[i])) for i in truths)
    return Swaps(truths, np.array(contents), np.array(list(map(random.choice, others))))


def _mean_picture(data: GroupedImages, pose: str) -> NDArray[np.float32]:
    rows = np.flatnonzero(data.poses == pose)
    parts = _parts(len(rows), data.image_shape)
    total = sum(data.images[rows[part]].sum(axis=0, dtype=np.int64) for part in parts)
    return np.asarray(total / len(rows), np.float32)


def _mean_square(drawn: Pictures, truths: NDArray[np.uint8]) -> float:
    total, count = 0.0, 0
    for part in _parts(len(truths), truths.shape[1:]):
        rows, columns = picture_lines(truths[part])
        squares = np.square(drawn(part).astype(np.float32) - truths[part])
        shown = rows[:, :, None] & columns[:, None]
        squares[~shown] = 0
        total, count = total + float(squares.sum(dtype=np.float64)), count + int(shown.sum())
    return total / (count * truths.shape[-1]) / 255**2


def _parts(count: int, image_shape: tuple[int, ...]) -> list[slice]:
    """Of `count` images, so that memory grows with neither their number nor their size."""
    step = max(1, VALUES_AT_ONCE // math.prod(image_shape))
    return [slice(start, start + step) for start in range(0, count, step)]


SWAP_ERROR = Measure(
    "swap_error",
    lambda scored: swap_error(scored.coder, scored.data, scored.codes),
    needs=lambda scored: scored.swaps,
)
