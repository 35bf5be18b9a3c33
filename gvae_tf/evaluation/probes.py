"""What a code tells of a label, by the measures of Vowels et al. 2020."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

TREES = 100
PAIRS = 4000


def forest_predictions(
    known: NDArray[Any], labels: NDArray[Any], unknown: NDArray[Any]
) -> NDArray[Any]:
    forest = RandomForestClassifier(TREES, random_state=0, n_jobs=-1).fit(known, labels)
    # Threads would add up the votes in any order.
    return forest.set_params(n_jobs=1).predict(unknown)


def f1_by_label(labels: NDArray[Any], predictions: NDArray[Any]) -> dict[str, float]:
    names = np.unique(labels)
    scores = f1_score(labels, predictions, labels=names, average=None, zero_division=0.0)
    return dict(zip(names.tolist(), scores.tolist(), strict=True))


def macro_by_domain(f1: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """From F1 by domain and class."""
    return {domain: statistics.mean(scores.values()) for domain, scores in f1.items()}


def half_and_half_f1(codes: NDArray[Any], labels: NDArray[Any]) -> float:
    """The macro F1, on half of the images, of a forest fitted on the other half."""
    known, unknown, known_labels, truths = train_test_split(
        codes, labels, test_size=0.5, stratify=labels, random_state=0
    )
    scores = f1_by_label(truths, forest_predictions(known, known_labels, unknown))
    return float(np.mean(list(scores.values())))


def adjusted_parity(scores: Sequence[float], chance: float) -> float:
    """One number for a score in each domain: 1 if all are perfect, and 0 at chance or where half
    are perfect and half at chance."""
    above_chance = (np.array(scores) - chance) / (1 - chance)
    return float(above_chance.mean() * (1 - 2 * above_chance.std()))


def change_detection(codes: NDArray[Any], labels: NDArray[Any]) -> float:
    """The share of pairs that 2-means on their distances rightly calls the same class or not.

    Half of the pairs are of one class, and the nearer cluster is taken as those. Chance is 0.5.
    """
    random = np.random.RandomState(0)
    _, classes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    first = random.choice(np.flatnonzero(sizes[classes] > 1), PAIRS)
    same = np.arange(PAIRS) % 2 == 0
    second = []
    for image, alike in zip(first, same, strict=True):
        candidates = (classes == classes[image]) == alike
        candidates[image] = False
        second.append(random.choice(np.flatnonzero(candidates)))
    distances = np.linalg.norm(codes[first] - codes[second], axis=1)
    if np.ptp(distances) == 0:
        return 0.5
    centres = KMeans(2, n_init=10, random_state=0).fit(distances[:, None]).cluster_centers_
    return float(np.mean((distances < centres.mean()) == same))
