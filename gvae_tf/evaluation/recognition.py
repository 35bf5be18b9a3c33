"""The error rates of naming pictures by a gallery, as `launch.identify` does it."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import random_places
from gvae_tf.evaluation.few_shot import PROBES_AT_ONCE, directions
from gvae_tf.evaluation.search import NameIndex

SHOTS, GALLERIES, MOST_PROBES = 3, 10, 2000
TOP, FALSE_ACCEPT_PERCENTS = 5, (1, 5, 10)
RESAMPLES, MOST_WORST, MOST_MISTAKES = 400, 8, 8


@dataclasses.dataclass(frozen=True)
class Rate:
    """A percentage, and its 95 % interval from resampling the classes."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.1f} % ({self.low:.1f} to {self.high:.1f})"


@dataclasses.dataclass(frozen=True)
class Confusion:
    """`percent` of the class `name` was named wrongly, most often as `taken_for`."""

    name: str
    taken_for: str
    percent: float


@dataclasses.dataclass(frozen=True)
class Recognition:
    """Every class counts alike.

    Attributes:
        names, shots: of the gallery. A name has so many pictures at most.
        right_at_false_accepts: by the percentage of strangers that get a name.
        mistakes: the commonest. Their `percent` is of that one mistake.
    """

    names: int
    shots: int
    pooling: float
    top_1: Rate
    top_5: Rate
    mean_average_precision: Rate
    right_at_false_accepts: dict[int, Rate]
    worst_classes: list[Confusion]
    mistakes: list[Confusion]


class Labelled(NamedTuple):
    codes: NDArray[Any]
    class_ids: NDArray[Any]


class Attempts(NamedTuple):
    """A row for each picture that was named. Against the gallery less its own name, it is a
    stranger, and `rival` is its best score there. `match` is the best name's picture."""

    probe: NDArray[Any]
    class_id: NDArray[Any]
    match: NDArray[Any]
    named: NDArray[Any]
    score: NDArray[Any]
    rival: NDArray[Any]
    in_top: NDArray[Any]

    @classmethod
    def of(cls, gallery: Labelled, probes: Labelled, pooling: float) -> Attempts:
        scores, rows = NameIndex(*gallery, pooling).best_names(probes.codes, TOP)
        own = (gallery.class_ids[rows] == probes.class_ids[:, None]) & (rows >= 0)
        rival, best = np.where(own[:, 0], scores[:, 1], scores[:, 0]), rows[:, 0]
        each = np.arange(len(rows)), probes.class_ids
        return cls(*each, best, gallery.class_ids[best], scores[:, 0], rival, own.any(axis=1))

    @classmethod
    def among(cls, data: Labelled, shots: int, pooling: float) -> Attempts:
        """With random galleries from `data`. Each class keeps a picture to be named, or its only
        one goes into the gallery."""
        random, ids, parts = np.random.RandomState(0), data.class_ids, []
        enrolled = (np.bincount(ids) - 1).clip(1, shots)
        for _ in range(GALLERIES):
            places = random_places(ids, random)
            known = np.flatnonzero(places < enrolled[ids])
            probed = _some(np.flatnonzero(places >= enrolled[ids]), places - enrolled[ids])
            gallery, probes = (Labelled(data.codes[rows], ids[rows]) for rows in (known, probed))
            part = cls.of(gallery, probes, pooling)
            parts.append(part._replace(probe=probed, match=known[part.match]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def right(self) -> NDArray[np.bool_]:
        return self.named == self.class_id

    def right_at(self, false_accepts: float) -> Callable[[NDArray[Any]], float]:
        """From each row's weight, the share that is named rightly under the threshold that so many
        strangers pass."""
        order, right = np.argsort(-self.rival), self.right

        def share(weights: NDArray[Any]) -> float:
            passed = np.cumsum(weights[order])
            limit = self.rival[order[np.searchsorted(passed, false_accepts * passed[-1], "right")]]
            return float(np.average(right & (self.score > limit), weights=weights))

        return share


def _some(rows: NDArray[Any], places: NDArray[Any]) -> NDArray[Any]:
    """The first of every class go before the second of any."""
    return rows[np.argsort(places[rows], kind="stable")[:MOST_PROBES]]


def class_weights(class_ids: NDArray[Any]) -> NDArray[Any]:
    return 1 / np.bincount(class_ids)[class_ids]


def recognition(
    probes: Labelled, names: NDArray[np.str_], pooling: float, gallery: Labelled | None = None
) -> tuple[Recognition, NDArray[np.int64]]:
    """Without a `gallery`, random ones are drawn from the `probes`. It also gives an example of
    each mistake: the row of a probe, and that of its match."""
    if gallery is None:
        attempts = Attempts.among(probes, SHOTS, pooling)
        shots = min(SHOTS, int(np.bincount(probes.class_ids).max()) - 1)
    else:
        attempts = Attempts.of(gallery, probes, pooling)
        shots = int(np.bincount(gallery.class_ids).max())
    ids, (mistakes, examples) = attempts.class_id, _mistakes(attempts, names)
    asked, precisions = _average_precisions(probes, gallery)
    found = Recognition(
        names=len(names),
        shots=shots,
        pooling=pooling,
        top_1=_mean(attempts.right, ids),
        top_5=_mean(attempts.in_top, ids),
        mean_average_precision=_mean(precisions, probes.class_ids[asked]),
        right_at_false_accepts={
            percent: _rate(attempts.right_at(percent / 100), ids)
            for percent in FALSE_ACCEPT_PERCENTS
        },
        worst_classes=_worst_classes(attempts, names),
        mistakes=mistakes,
    )
    return found, examples


def _mean(values: NDArray[Any], class_ids: NDArray[Any]) -> Rate:
    return _rate(lambda weights: float(np.average(values, weights=weights)), class_ids)


def _rate(share: Callable[[NDArray[Any]], float], class_ids: NDArray[Any]) -> Rate:
    classes, ids = np.unique(class_ids, return_inverse=True)
    weights, chances = class_weights(ids), np.full(len(classes), 1 / len(classes))
    counts = np.random.RandomState(0).multinomial(len(classes), chances, RESAMPLES)
    low, high = np.percentile([share(weights * count[ids]) for count in counts], [2.5, 97.5])
    return Rate(100 * share(weights), 100 * float(low), 100 * float(high))


def _average_precisions(
    probes: Labelled, gallery: Labelled | None
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Of some probes, each of which ranks the gallery's pictures, or else all other probes."""
    ids, sizes = probes.class_ids, np.bincount(probes.class_ids)
    places = random_places(ids, np.random.RandomState(0))
    asked = _some(np.flatnonzero(sizes[ids] > (gallery is None)), places)
    ranked, precisions = directions((gallery or probes).codes), []
    for rows in np.split(asked, range(PROBES_AT_ONCE, len(asked), PROBES_AT_ONCE)):
        for row, scores in zip(rows, directions(probes.codes[rows]) @ ranked.T, strict=True):
            is_own = (gallery or probes).class_ids == ids[row]
            others = np.sort(-scores[~is_own])
            is_own[row : row + (gallery is None)] = False
            hits = np.arange(1, is_own.sum() + 1)
            ahead = np.searchsorted(others, np.sort(-scores[is_own]), "right")
            precisions.append(np.mean(hits / (hits + ahead)))
    return asked, np.array(precisions)


def _worst_classes(attempts: Attempts, names: NDArray[np.str_]) -> list[Confusion]:
    ids, wrong = attempts.class_id, ~attempts.right
    shares = np.bincount(ids, wrong * class_weights(ids))
    worst = [one for one in np.argsort(-shares, kind="stable")[:MOST_WORST] if shares[one]]
    rivals = [np.bincount(attempts.named[wrong & (ids == one)]).argmax() for one in worst]
    return [
        Confusion(str(names[one]), str(names[rival]), 100 * float(shares[one]))
        for one, rival in zip(worst, rivals, strict=True)
    ]


def _mistakes(
    attempts: Attempts, names: NDArray[np.str_]
) -> tuple[list[Confusion], NDArray[np.int64]]:
    wrong = np.flatnonzero(~attempts.right)
    # So that each pair's first is its most confident.
    wrong = wrong[np.argsort(-attempts.score[wrong])]
    pairs = attempts.class_id[wrong] * len(names) + attempts.named[wrong]
    _, firsts, kinds = np.unique(pairs, return_index=True, return_inverse=True)
    shares = np.bincount(kinds, class_weights(attempts.class_id)[wrong])
    commonest = np.argsort(-shares, kind="stable")[:MOST_MISTAKES]
    rows = wrong[firsts[commonest]]
    cases = names[attempts.class_id[rows]].tolist(), names[attempts.named[rows]].tolist()
    mistakes = list(map(Confusion, *cases, (100 * shares[commonest]).tolist(), strict=True))
    return mistakes, np.column_stack([attempts.probe[rows], attempts.match[rows]])
