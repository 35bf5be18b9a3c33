"""The paper's few-shot protocol."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.threads import in_threads

SHOTS = (1, 5)
SPLITS = 100
PROBES_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class Score:
    """Percent correct: the mean and s.d. over splits."""

    mean: float
    std: float


@dataclasses.dataclass(frozen=True)
class Trials:
    """What happened to each image in each split.

    Attributes:
        gallery: `[splits, classes, shots]` indices of images.
        probed: `[splits, N]`, false for the gallery and for classes too small to take part.
        correct: `[splits, N]`, true for the probes that were given their own class.
        class_ids: `[N]`.
    """

    gallery: NDArray[np.int64]
    probed: NDArray[np.bool_]
    correct: NDArray[np.bool_]
    class_ids: NDArray[Any]

    @property
    def score(self) -> Score:
        """The paper's: every probe counts alike."""
        return self._weighed(1)

    @property
    def score_by_class(self) -> Score:
        """Every class counts alike, however many probes it has."""
        probes = np.bincount(self.class_ids, self.probed[0])
        return self._weighed(1 / np.maximum(probes, 1)[self.class_ids])

    def _weighed(self, weights: NDArray[Any] | int) -> Score:
        percent = 100 * (self.correct * weights).sum(axis=1) / (self.probed * weights).sum(axis=1)
        return Score(float(percent.mean()), float(percent.std()))

    @property
    def chance(self) -> float:
        return 100 / self.gallery.shape[1]


def few_shot(
    codes: NDArray[Any], class_ids: NDArray[Any], shots: Sequence[int] = SHOTS, splits: int = SPLITS
) -> dict[int, Trials]:
    """Draws `shots` images of each class as a gallery, and gives every other image the class of
    the gallery image whose code has the highest cosine similarity.

    The galleries depend on `class_ids` alone, so all codes of one data set meet the same splits. A
    class needs more images than shots to take part, and a number of shots needs two such classes.
    """
    if not np.isfinite(codes).all():
        raise ValueError("Expected finite codes. Received: NaN or infinity")
    # A constant background and unused colours would only add to the work.
    unit = directions(codes.compress(codes.any(axis=0), axis=1))
    galleries = {count: draw_galleries(class_ids, count, splits) for count in shots}
    galleries = {count: gallery for count, gallery in galleries.items() if gallery.shape[1] >= 2}

    correct = {count: np.empty((splits, len(unit)), bool) for count in galleries}
    used = np.unique(np.concatenate([np.zeros(0, int), *(g.ravel() for g in galleries.values())]))
    rows = {count: np.searchsorted(used, gallery) for count, gallery in galleries.items()}
    with tf.device("CPU"):
        candidates = tf.constant(unit[used])

    def try_probes(start: int) -> None:
        probes = slice(start, start + PROBES_AT_ONCE)
        # NumPy's own threads would crowd ours, and a GPU multiplies with fewer digits.
        with tf.device("CPU"):
            similarity = tf.matmul(candidates, unit[probes], transpose_b=True).numpy()
        for count, gallery in galleries.items():
            classes = class_ids[gallery[0, :, 0]]
            for split in range(splits):
                nearest = similarity[rows[count][split]].max(axis=1).argmax(axis=0)
                correct[count][split, probes] = classes[nearest] == class_ids[probes]

    list(in_threads(try_probes, range(0, len(unit), PROBES_AT_ONCE)))
    return {count: _trials(galleries[count], correct[count], class_ids) for count in galleries}


def scores_of(trials: dict[int, Trials], by_class: bool) -> dict[int, Score]:
    return {shots: one.score_by_class if by_class else one.score for shots, one in trials.items()}


def directions(codes: NDArray[Any]) -> NDArray[np.float32]:
    unit = codes.astype(np.float32)
    unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-30)
    return unit


def draw_galleries(class_ids: NDArray[Any], shots: int, splits: int) -> NDArray[np.int64]:
    """Indices `[splits, classes, shots]`, of the classes that have more images than that."""
    return _galleries(np.asarray(class_ids, np.int64).tobytes(), shots, splits)


# The content, the transformation and each baseline all meet the same ones.
@functools.lru_cache(4)
def _galleries(classes: bytes, shots: int, splits: int) -> NDArray[np.int64]:
    class_ids = np.frombuffer(classes, np.int64)
    _, sizes = np.unique(class_ids, return_counts=True)
    starts = (np.cumsum(sizes) - sizes)[sizes > shots]
    # RandomState's stream, unlike Generator's, is the same in every NumPy release.
    random = np.random.RandomState(shots)
    shuffles = (np.lexsort((random.rand(len(class_ids)), class_ids)) for _ in range(splits))
    return np.array([order[starts[:, None] + np.arange(shots)] for order in shuffles])


def _trials(gallery: NDArray[np.int64], correct: NDArray[Any], class_ids: NDArray[Any]) -> Trials:
    probed = np.tile(np.isin(class_ids, class_ids[gallery[0]]), (len(gallery), 1))
    np.put_along_axis(probed, gallery.reshape(len(gallery), -1), False, axis=1)
    return Trials(gallery, probed, correct & probed, class_ids)
