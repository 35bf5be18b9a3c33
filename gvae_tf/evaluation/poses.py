"""The poses that a user can set: the transformation's axes, and the data's named views."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.own.names import MOST_LISTED, listed
from gvae_tf.errors import UserError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import by_spread
from gvae_tf.evaluation.views import in_order

AMOUNTS = (-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)
SPREAD_IMAGES, EFFECT_IMAGES = 512, 16
MOST_VIEWS, IMAGES_A_VIEW = 512, 12


@dataclasses.dataclass(frozen=True)
class Axis:
    """A `dimension` of the transformation, with its `mean` and `stddev` over training pictures.
    `effect` is the root mean square change of a drawing, on pixels from 0 to 1, between one s.d.
    below the mean and one above."""

    dimension: int
    mean: float
    stddev: float
    effect: float = 0.0

    def moved(self, codes: NDArray[Any], amounts: Sequence[float]) -> NDArray[Any]:
        """`[amounts, N, dims]`: `codes` with this axis at so many s.d. from its mean."""
        moved = np.tile(codes, (len(amounts), 1, 1))
        moved[..., self.dimension] = self.mean + self.stddev * np.array(amounts)[:, None]
        return moved


@dataclasses.dataclass(frozen=True)
class Poses:
    """`axes` are the effective dimensions, the one of the largest effect first; users number them
    from 1. `views` has a transformation for each name."""

    axes: list[Axis]
    views: dict[str, list[float]]

    def axis(self, number: int) -> Axis:
        if not 1 <= number <= len(self.axes):
            known = f"its axes are 1 to {len(self.axes)}" if self.axes else "it uses none"
            raise UserError(f"The model has no axis {number}: {known}.")
        return self.axes[number - 1]

    def of_views(self, names: Sequence[str]) -> NDArray[Any]:
        if not self.views:
            raise UserError("The model's data had no views: train on a CSV file with that column.")
        if unknown := [name for name in names if name not in self.views]:
            known = listed([*self.views], MOST_LISTED)
            raise UserError(f"The model has no view {unknown[0]!r}: it has {known}.")
        return np.array([self.views[name] for name in names], np.float32)


def find_poses(coder: Coder, training: GroupedImages) -> Poses:
    images = training.sample(SPREAD_IMAGES)
    codes = coder.transformations(images)
    own, draw = codes[:EFFECT_IMAGES], coder.redrawer(images[:EFFECT_IMAGES])

    def measured(dimension: int) -> Axis:
        axis = Axis(dimension, float(codes[:, dimension].mean()), float(codes[:, dimension].std()))
        below, above = draw(axis.moved(own, (-1, 1))) / 255
        return dataclasses.replace(axis, effect=float(np.sqrt(np.square(above - below).mean())))

    axes = sorted(map(measured, by_spread(codes).tolist()), key=lambda axis: -axis.effect)
    views = _typical(coder, training, training.views) | _typical(coder, training, training.poses)
    return Poses(axes, views)


def _typical(
    coder: Coder, data: GroupedImages, labels: NDArray[np.str_] | None
) -> dict[str, list[float]]:
    """Of a real picture under each label. A mean could lie between two poses, and be neither."""
    if labels is None or len(names := in_order(labels)) > MOST_VIEWS:
        return {}
    random, typical = np.random.RandomState(0), {}
    for name in names:
        chosen = random.permutation(np.flatnonzero(labels == name))[:IMAGES_A_VIEW]
        codes = coder.transformations(data.images[chosen])
        typical[name] = codes[cdist(codes, codes).sum(axis=1).argmin()].tolist()
    return typical
