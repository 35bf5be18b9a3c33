"""The score below which an image is of nobody in a gallery, and what that costs."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from gvae_tf.data.own.names import loose_name
from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.recognition import class_weights
from gvae_tf.evaluation.reference import FALSE_ACCEPTS, ReferenceCodes
from gvae_tf.evaluation.search import Found, NameIndex, centres, pooled_score

# Of the gallery's own pictures, that stand in for strangers.
MOST_STAND_INS = 2000
# A stand-in may be several of the gallery's names. Its rival is looked for among so many.
NAMES_SEARCHED = 4
# Of a subject's pictures, against which one more is scored.
MOST_MATES = 32
# Two codes are of one picture above this cosine.
SAME_PICTURE = 1 - 1e-5
# A quantile needs so many scores above it. A rarer one is extrapolated, with an exponential tail.
FEWEST_ABOVE = 20
# Real strangers come nearer to a trained class than other trained classes do: about this share of
# the way to its own pictures.
TRAINED_SHORTFALL = 0.75
# Trained classes are poor stand-ins, so all together count as no more subjects than this.
TRAINED_WORTH = 10


@dataclasses.dataclass(frozen=True)
class Enrolled:
    """A gallery. `trained` says for each of its `names` whether the model trained on that subject,
    and is None if that is not known."""

    codes: NDArray[Any]
    names: Sequence[str]
    index: NameIndex
    trained: NDArray[np.bool_] | None


class StandIns(NamedTuple):
    """Pictures, each with its best score outside its own name, its score against other pictures of
    its subject (NaN if there are none), and that subject: a class, or below 0 a gallery's name."""

    rival: NDArray[Any]
    own: NDArray[Any]
    subject: NDArray[Any]


class Threshold(NamedTuple):
    """Attributes:
    stand_ins: the number of subjects that stood in for strangers.
    lost: the share of known subjects' pictures that will not get their name; None if no subject
        that is new to the model can tell.
    """

    score: float
    stand_ins: int
    lost: float | None


def usual_shots(name_ids: NDArray[Any]) -> int:
    return min(int(np.median(np.bincount(name_ids))), MOST_MATES)


def fit_threshold(
    reference: ReferenceCodes, gallery: Enrolled, false_accepts: float = FALSE_ACCEPTS
) -> Threshold:
    """Subjects that the model never trained on stand in for the strangers: the `reference` classes,
    and the gallery's own. Each is held against every name of this very gallery but its own."""
    of_classes, is_class = _reference_stand_ins(reference, gallery)
    # A subject that is among those classes too stands in once.
    is_new = is_class & False if gallery.trained is None else ~gallery.trained & ~is_class
    both = zip(of_classes, _own_stand_ins(gallery, is_new), strict=True)
    rival, own, subject = map(np.concatenate, both)
    usable, classes = np.isfinite(rival), reference.class_ids.max() + 1
    worth = 1 if reference.are_unseen else min(1, TRAINED_WORTH / classes)
    bound = _upper_bound(rival[usable], subject[usable], worth, 1 - false_accepts)
    if not reference.are_unseen:
        share = np.mean(is_class if gallery.trained is None else is_class | gallery.trained)
        scores = of_classes.own[~np.isnan(of_classes.own)]
        usual = float(np.median(scores)) if len(scores) else 1.0
        bound += TRAINED_SHORTFALL * float(share) * max(0.0, usual - bound)

    # The gallery's own subjects have a picture fewer to go by, so they count only if no class can.
    telling = ~np.isnan(own) & ((subject >= 0) == reference.are_unseen)
    weights = class_weights(np.unique(subject[telling], return_inverse=True)[1])
    is_lost = (own < np.maximum(rival, bound))[telling]
    lost = float(np.average(is_lost, weights=weights)) if telling.any() else None
    return Threshold(bound, len(np.unique(subject[usable])), lost)


def _reference_stand_ins(
    reference: ReferenceCodes, gallery: Enrolled
) -> tuple[StandIns, NDArray[np.bool_]]:
    """It also says which of the gallery's names are those classes."""
    unit, ids, index = directions(reference.content), reference.class_ids, gallery.index
    found, count = index.best_names(unit, NAMES_SEARCHED), len(gallery.names)
    classes, names = np.array([*_same_subjects(reference, gallery, found)], int).reshape(-1, 2).T
    is_own = np.isin(ids[:, None] * count + index.name_ids[found.rows], classes * count + names)
    members = [np.flatnonzero(ids == one) for one in range(ids.max() + 1)]
    shots = usual_shots(index.name_ids)
    own = _own_scores(unit, range(len(ids)), [members[one] for one in ids], shots, index.pooling)
    rival = np.where(is_own, -np.inf, found.scores).max(axis=1)
    return StandIns(rival, own, ids), np.isin(np.arange(count), names)


def _own_stand_ins(gallery: Enrolled, is_new: NDArray[np.bool_]) -> StandIns:
    index = gallery.index
    rows = np.flatnonzero(is_new[index.name_ids])
    if len(rows) > MOST_STAND_INS:
        chances = 1 / index.sizes[index.name_ids[rows]]
        rows = np.random.RandomState(0).choice(rows, MOST_STAND_INS, False, chances / chances.sum())
    ids, found = index.name_ids[rows], index.best_names(gallery.codes[rows], 2)
    rival = np.where(index.name_ids[found.rows] == ids[:, None], -np.inf, found.scores).max(axis=1)
    own = _own_scores(gallery.codes, rows, [*map(index.rows_of, ids)], MOST_MATES, index.pooling)
    return StandIns(rival, own, -1 - ids)


def _own_scores(
    codes: NDArray[Any], rows: Any, members: Sequence[NDArray[Any]], shots: int, pooling: float
) -> NDArray[Any]:
    """Of each of `rows` against `shots` random others of its `members`."""
    random, scores = np.random.default_rng(0), np.full(len(rows), np.nan)
    for place, (row, group) in enumerate(zip(rows, members, strict=True)):
        mates = random.choice(group, min(shots + 1, len(group)), replace=False)
        probe, *others = unit = directions(codes[[row, *mates[mates != row][:shots]]])
        if others:
            centre = directions(unit[1:].sum(axis=0, keepdims=True))[0]
            scores[place] = pooled_score(max(unit[1:] @ probe), centre @ probe, pooling)
    return scores


def _same_subjects(
    reference: ReferenceCodes, gallery: Enrolled, found: Found
) -> set[tuple[int, int]]:
    """The pairs of a class and a name that are one, by their spelling or their pictures."""
    unit, ids, index = directions(reference.content), reference.class_ids, gallery.index
    by_ending: dict[str, list[int]] = {}
    for one, name in enumerate(reference.class_names.tolist()):
        by_ending.setdefault(_ending(name), []).append(one)
    same = {
        (one, name_id)
        for name_id, name in enumerate(gallery.names)
        for one in by_ending.get(_ending(name), ())
    }
    for rows in found.rows.T:
        is_same = (rows >= 0) & (np.vecdot(unit, directions(gallery.codes[rows])) > SAME_PICTURE)
        same.update(zip(ids[is_same], index.name_ids[rows[is_same]], strict=True))
    if not reference.are_unseen:
        # Training has drawn each class together: a name as near as its own pictures is it.
        middles = centres(unit, ids)
        own = np.bincount(ids, np.vecdot(unit, middles[ids])) / np.bincount(ids)
        for one, name_id in enumerate(index.name_ids[index.best_names(middles, 1).rows[:, 0]]):
            total = directions(gallery.codes[index.rows_of(name_id)]).sum(axis=0, keepdims=True)
            if directions(total)[0] @ middles[one] > own[one]:
                same.add((one, name_id))
    return same


def _upper_bound(scores: NDArray[Any], subjects: NDArray[Any], worth: float, level: float) -> float:
    """The score below which `level` of a new subject's pictures stay.

    It is their quantile, with a gallery's subject counted as 1 and a class as `worth`, plus what
    Student's prediction interval adds to the normal one for so few subjects. Only the spread
    between subjects is that uncertain. Cosines are taken by their artanh, as correlations are.
    """
    ids, subjects, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    # The gallery's own subjects, below 0, are each other's best matches: two tell as much as one.
    if (count := np.where(ids < 0, 0.5, 1).sum()) < 2:
        return SAME_PICTURE
    values = np.arctanh(scores.astype(np.float64).clip(-SAME_PICTURE, SAME_PICTURE))
    weights = (np.where(ids < 0, 1, worth) / sizes)[subjects]
    observed = min(level, max(0.5, 1 - FEWEST_ABOVE / len(values)))
    quantile = np.quantile(values, observed, weights=weights, method="inverted_cdf")
    means = (np.bincount(subjects, values) / sizes)[subjects]
    between, within = (np.cov(v, aweights=weights, ddof=0) ** 0.5 for v in (means, values - means))
    student = special.stdtrit(count - 1, level) * ((count + 1) / (count - 1)) ** 0.5
    tail = np.mean(values[values >= quantile] - quantile) * np.log((1 - observed) / (1 - level))
    normal = special.ndtri(level)
    margin = np.hypot(student * between, normal * within) - normal * np.hypot(between, within)
    return float(np.tanh(quantile + tail + margin))


def _ending(name: str) -> str:
    return loose_name(name.rpartition("/")[2])
