"""Does the transformation code find the same pose in another subject?"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics.pairwise import euclidean_distances

from gvae_tf.data.grouped_images import less_class_means
from gvae_tf.evaluation.measure import Measure, Scored

QUERIES = 1000
# Of a model with one code, the dimensions that have this share of their variance within classes.
WITHIN_SHARE = 0.5


@dataclasses.dataclass(frozen=True)
class PoseRetrieval:
    """In percent. `chance` is that of a random picture of another class."""

    found: float
    chance: float


def retrieve_poses(
    codes: NDArray[Any], class_ids: NDArray[np.int64], poses: NDArray[np.str_]
) -> PoseRetrieval | None:
    """Of pictures whose pose another class has too, the share whose nearest picture of another
    class, by Euclidean distance, is in that pose."""
    _, pose_ids = np.unique(poses, return_inverse=True)
    queries = np.random.RandomState(0).permutation(np.flatnonzero(poses != ""))[:QUERIES]
    others = class_ids[queries, None] != class_ids
    right = others & (pose_ids[queries, None] == pose_ids)
    if not (fair := right.any(axis=1)).any():
        return None
    distances = euclidean_distances(codes[queries], codes, squared=True)
    nearest = np.where(others, distances, np.inf).argmin(axis=1)
    found = right[np.arange(len(queries)), nearest][fair]
    chance = right[fair].sum(axis=1) / others[fair].sum(axis=1)
    return PoseRetrieval(100 * float(found.mean()), 100 * float(chance.mean()))


def varying_within_classes(codes: NDArray[Any], class_ids: NDArray[np.int64]) -> NDArray[Any]:
    """The best stand-in for a transformation that a single code has: one dimension at least."""
    within = less_class_means(codes, class_ids).var(axis=0)
    shares = within / np.maximum(codes.var(axis=0), 1e-12)
    return codes[:, shares >= min(WITHIN_SHARE, shares.max())]


def _pose_retrieval(scored: Scored) -> PoseRetrieval | None:
    data, codes = scored.data, getattr(scored.codes, "transformation", None)
    assert data.poses is not None
    if codes is None:
        codes = varying_within_classes(scored.codes.content, data.class_ids)
    return retrieve_poses(codes, data.class_ids, data.poses)


POSE_RETRIEVAL = Measure(
    "pose_retrieval",
    _pose_retrieval,
    needs=lambda it: it.data.poses is not None and it.coder.model.DECODES_FROM and it.has_pose,
    title="Pose found",
    meaning="How often the nearest picture of another class, by the transformation, has the same "
    "pose. A model with one code uses its dimensions that vary mostly within classes.",
    as_text="{0.found:.1f} % (chance {0.chance:.1f} %)".format,
)
