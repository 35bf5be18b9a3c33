"""Leaves of held-out data what is fair to score."""

import dataclasses
import math
import statistics
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.copies import Sketches, is_first_copy, sketch
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import FEWEST_EXCERPTED, GroupedImages
from gvae_tf.data.own.names import SYNTHETIC, counted
from gvae_tf.training.seen import Seen

# Scoring compares every image with every class, in memory.
MOST_CLASSES, MOST_IMAGES, MOST_BYTES = 500, 10_000, 2**28
MOST_VIEWS = 64
# Of a trained class's pictures, in the gallery that names its new ones.
KNOWN_SHOTS = 10


class KnownAgain(NamedTuple):
    """New pictures of trained classes, and training pictures to name them by. `copies` were left
    out."""

    gallery: GroupedImages
    probes: GroupedImages
    copies: int


class Unseen(NamedTuple):
    """`data` is None if too little is left to score. The counts are of what was left out."""

    data: GroupedImages | None
    known_groups: int = 0
    copies: int = 0

    @property
    def notes(self) -> list[str]:
        reasons = {
            f"{counted(self.known_groups, 'group')} that the model has met before, by name or by "
            "most pictures": self.known_groups,
            f"{counted(self.copies, 'example')} with a copy in the same group, or among those that "
            "the model has met": self.copies,
        }
        return [f"Not scored: {reason}." for reason, count in reasons.items() if count]


def unseen(data: GroupedImages, dataset: Dataset, seen: Seen) -> Unseen:
    """`data`, of `dataset`, less the groups and pictures that are `seen`, copies and drawings.

    Built-in data loses only whole classes, so that its scores stay those of its given splits.
    """
    if not seen.complete:
        return Unseen(None)
    if not (real := _is_real(data)).any():
        return Unseen(None)
    data = _chosen(data, real)
    assert data.class_names is not None
    by_class = not dataset.factors
    named = seen.has_names(data.class_names.tolist(), dataset.source, dataset.names) & by_class
    if named.all():
        return Unseen(None, len(named))
    data = _chosen(data, ~named[data.class_ids])
    if dataset.is_built_in:
        seen = seen.apart_from(dataset.source)
        if not (seen.met and by_class):
            return Unseen(data, int(named.sum()))
    else:
        data = to_score(data)

    sketches = sketch(data.images)
    met = seen.has_pictures(sketches)
    renamed = (2 * np.bincount(data.class_ids, met) > data.class_sizes) & by_class
    kept = of_new_group = ~renamed[data.class_ids]
    if not dataset.is_built_in:
        kept = kept & ~met & _is_first_in_class(data, sketches)
    left = _comparable(data, kept) if by_class else _in_every_domain(data, kept)
    if left and by_class and not dataset.is_built_in:
        left = evened(left)
    return Unseen(left, int(named.sum() + renamed.sum()), int((of_new_group & ~kept).sum()))


def known_again(data: GroupedImages, training: GroupedImages, seen: Seen) -> KnownAgain | None:
    """The pictures in `data` that show classes of `training`, by name, and that are not `seen`."""
    assert training.class_names is not None
    chosen = np.isin(data.labels(), training.class_names) & _is_real(data)
    if not (seen.complete and chosen.any()):
        return None
    data = to_score(_chosen(data, chosen))
    sketches = sketch(data.images)
    kept = ~seen.has_pictures(sketches) & _is_first_in_class(data, sketches)
    if len(np.unique(data.class_ids[kept])) < 2:
        return None
    probes = evened(_chosen(data, kept))
    if len(training.class_sizes) > MOST_CLASSES:
        training = training.subset(np.isin(training.labels(), probes.labels()))
    return KnownAgain(training.at_most(KNOWN_SHOTS), probes, int((~kept).sum()))


def _is_real(data: GroupedImages) -> NDArray[np.bool_]:
    marks = data.other_factors.get(SYNTHETIC)
    return np.ones(len(data.images), bool) if marks is None else np.strings.lower(marks) != "yes"


def _is_first_in_class(data: GroupedImages, sketches: Sketches) -> NDArray[np.bool_]:
    return np.concatenate([*map(is_first_copy, np.split(sketches, data.class_starts[1:]))])


def to_score(data: GroupedImages) -> GroupedImages:
    """In memory, and no more of users' data than can be scored."""
    fitting = MOST_BYTES // (math.prod(data.image_shape) * data.images.dtype.itemsize)
    data = data.excerpt(MOST_CLASSES, min(MOST_IMAGES, fitting))
    few_views = data.views is not None and 0 < len(set(data.views) - {""}) <= MOST_VIEWS
    return data if few_views else dataclasses.replace(data, views=None)


def evened(data: GroupedImages) -> GroupedImages:
    """With no class so large that its pictures make the mean picture, or the codes' spread."""
    usual = statistics.median_low(data.class_sizes.tolist())
    return data.at_most(max(FEWEST_EXCERPTED, 2 * usual))


def _chosen(data: GroupedImages, kept: NDArray[Any]) -> GroupedImages:
    return data if kept.all() else data.subset(kept)


def _comparable(data: GroupedImages, kept: NDArray[Any]) -> GroupedImages | None:
    """A class needs one image to be known by and one to be named."""
    scorable = np.bincount(data.class_ids, kept) > 1
    return _chosen(data, kept & scorable[data.class_ids]) if scorable.sum() > 1 else None


def _in_every_domain(data: GroupedImages, kept: NDArray[Any]) -> GroupedImages | None:
    """A forest is fitted on half of each class's images of a domain, and scored on the rest."""
    assert data.domains is not None
    _, cells = np.unique(np.rec.fromarrays([data.class_ids, data.domains]), return_inverse=True)
    return _chosen(data, kept) if np.bincount(cells, kept).min() > 1 else None
