"""The similarity below which an image is of nobody in a gallery."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from gvae_tf.data.own.names import loose_name
from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import directions, draw_galleries
from gvae_tf.files import DAMAGED_ARCHIVE, replacing

# The share of strangers' pictures that may get a name.
FALSE_ACCEPTS = 0.05
# Of the gallery's own pictures, that stand in for strangers.
MOST_STAND_INS = 2000
SCORES_AT_ONCE = 2**24
# Two codes are of one picture above this cosine.
SAME_PICTURE = 1 - 1e-5
# Real strangers come nearer to a trained class than other trained classes do: about this share of
# the way to its own pictures.
TRAINED_SHORTFALL = 0.75
# Trained classes are poor stand-ins, so all together count as no more subjects than this.
TRAINED_WORTH = 10


class Threshold(NamedTuple):
    """`stand_ins` is the number of subjects that stood in for strangers."""

    score: float
    stand_ins: int


@dataclasses.dataclass(frozen=True)
class ReferenceCodes:
    """Content codes of the classes of a `split`, made by the model of the name `model`."""

    content: NDArray[Any]
    class_ids: NDArray[Any]
    split: str
    model: str
    class_names: NDArray[np.str_] = dataclasses.field(default_factory=lambda: np.array([], str))

    def save(self, path: Path) -> None:
        with replacing(path) as partial:
            np.savez(partial, **vars(self))

    @classmethod
    def load(cls, path: Path, model: str) -> Self:
        remedy = f"run launch.evaluate on {path.parent}, or give a --threshold"
        try:
            with path.open("rb") as file, np.load(file) as stored:
                codes = cls(**{name: stored[name][()] for name in stored})
        except (*DAMAGED_ARCHIVE, TypeError) as error:
            raise UserError(f"{path} is missing or damaged: {remedy}.") from error
        if codes.model != model:
            raise UserError(f"{path} is of an earlier checkpoint: {remedy}.")
        return codes

    def threshold(
        self, known: NDArray[Any], names: Sequence[str], trained: NDArray[np.bool_] | None
    ) -> Threshold:
        """Lets `FALSE_ACCEPTS` of strangers through a gallery of `known` codes with their `names`.

        Subjects that the model never trained on stand in for the strangers: these classes, and
        the gallery's own. Each is held against every name of this very gallery but its own.

        Args:
            trained: for each code, whether the model trained on its subject; None if not known.
        """
        labels, name_ids = np.unique(names, return_inverse=True)
        gallery, unit = directions(known), directions(self.content)
        own_names = self._own_names(unit, gallery, labels, name_ids)
        # A subject that is among these classes too stands in once.
        is_class = np.isin(name_ids, np.nonzero(own_names)[1])
        new = np.flatnonzero(False if trained is None else ~trained & ~is_class)
        new = _spread_over_names(new, name_ids)

        scores = np.concatenate(
            [
                _best(unit, gallery, lambda rows: own_names[self.class_ids[rows]][:, name_ids]),
                _best(gallery[new], gallery, lambda rows: name_ids[new[rows], None] == name_ids),
            ]
        )
        subjects = np.concatenate([self.class_ids, -1 - name_ids[new]])[np.isfinite(scores)]
        worth = min(1, TRAINED_WORTH / len(own_names)) if self.split == "train" else 1
        bound = _upper_bound(scores[np.isfinite(scores)], subjects, worth)
        if self.split == "train":
            share = np.mean(is_class if trained is None else is_class | trained)
            usual = self._usual_own_score(unit, int(np.median(np.bincount(name_ids))))
            bound += TRAINED_SHORTFALL * float(share) * max(0.0, usual - bound)
        return Threshold(bound, len(np.unique(subjects)))

    def _own_names(
        self,
        unit: NDArray[Any],
        gallery: NDArray[Any],
        labels: NDArray[Any],
        name_ids: NDArray[Any],
    ) -> NDArray[np.bool_]:
        """`[classes, names]`: true where a name is that class, by its spelling or its pictures."""
        same = np.zeros((self.class_ids.max() + 1, len(labels)), bool)
        by_ending: dict[str, list[int]] = {}
        for index, label in enumerate(labels.tolist()):
            by_ending.setdefault(_ending(label), []).append(index)
        for index, name in enumerate(self.class_names.tolist()):
            same[index, by_ending.get(_ending(name), [])] = True
        for rows in _blocks(unit, gallery):
            pictures, places = np.nonzero(unit[rows] @ gallery.T > SAME_PICTURE)
            same[self.class_ids[rows][pictures], name_ids[places]] = True
        if self.split == "train":
            # Training has drawn each class together: a name as near as its own pictures is it.
            centres = _centres(unit, self.class_ids)
            own = np.bincount(self.class_ids, np.vecdot(unit, centres[self.class_ids]))
            likeness = centres @ _centres(gallery, name_ids).T
            is_nearest = likeness == likeness.max(axis=1, keepdims=True)
            same |= is_nearest & (likeness > (own / np.bincount(self.class_ids))[:, None])
        return same

    def _usual_own_score(self, unit: NDArray[Any], shots: int) -> float:
        """Of a picture against the nearest of `shots` others of its class."""
        shots = min(shots, int(np.bincount(self.class_ids).max()) - 1)
        if not shots:
            return 1.0
        (drawn,) = draw_galleries(self.class_ids, shots, splits=1)
        is_probe = self.class_ids[drawn[:, :1]] == self.class_ids
        is_probe[:, drawn.ravel()] = False
        return float(np.median((unit[drawn] @ unit.T).max(axis=1)[is_probe]))


def _upper_bound(scores: NDArray[Any], subjects: NDArray[Any], worth: float) -> float:
    """The score that `FALSE_ACCEPTS` of a new subject's pictures exceed.

    It is their quantile, with a gallery's subject counted as 1 and a class as `worth`, plus what
    Student's prediction interval adds to the normal one for so few subjects. Cosines are taken by
    their artanh, as correlations are.
    """
    ids, subjects, sizes = np.unique(subjects, return_inverse=True, return_counts=True)
    # The gallery's own subjects, below 0, are each other's best matches: two tell as much as one.
    if (count := np.where(ids < 0, 0.5, 1).sum()) < 2:
        return SAME_PICTURE
    values = np.arctanh(scores.astype(np.float64).clip(-SAME_PICTURE, SAME_PICTURE))
    weights, level = (np.where(ids < 0, 1, worth) / sizes)[subjects], 1 - FALSE_ACCEPTS
    quantile = np.quantile(values, level, weights=weights, method="inverted_cdf")
    spread = np.cov(values, aweights=weights, ddof=0) ** 0.5
    student = special.stdtrit(count - 1, level) * ((count + 1) / (count - 1)) ** 0.5
    return float(np.tanh(quantile + (student - special.ndtri(level)) * spread))


def _best(
    probes: NDArray[Any], gallery: NDArray[Any], is_own: Callable[[slice], NDArray[np.bool_]]
) -> NDArray[Any]:
    """Each probe's highest score outside its own name; minus infinity if there is no other."""
    best = np.empty(len(probes))
    for rows in _blocks(probes, gallery):
        best[rows] = np.where(is_own(rows), -np.inf, probes[rows] @ gallery.T).max(axis=1)
    return best


def _blocks(probes: NDArray[Any], gallery: NDArray[Any]) -> list[slice]:
    step = max(1, SCORES_AT_ONCE // len(gallery))
    return [slice(start, start + step) for start in range(0, len(probes), step)]


def _spread_over_names(rows: NDArray[Any], name_ids: NDArray[Any]) -> NDArray[Any]:
    """At most `MOST_STAND_INS` of `rows`, drawn so that each name is as likely as any other."""
    if len(rows) <= MOST_STAND_INS:
        return rows
    chances = 1 / np.bincount(name_ids)[name_ids[rows]]
    return np.random.RandomState(0).choice(rows, MOST_STAND_INS, False, chances / chances.sum())


def _centres(unit: NDArray[Any], ids: NDArray[Any]) -> NDArray[np.float32]:
    return directions(sparse.csr_array((np.ones(len(ids)), (ids, np.arange(len(ids))))) @ unit)


def _ending(name: str) -> str:
    return loose_name(name.rpartition("/")[2])
