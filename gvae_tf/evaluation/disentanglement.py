"""The usual scores of disentanglement, by the definitions of disentanglement_lib.

Each takes `codes` of `[N, dims]` and `factors` of `[N, factors]`, numbered from 0, and gives a
number from 0 to 1. Those that fit a classifier take the rows `known` for that, and score the rest.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.stats import entropy
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import mutual_info_score
from sklearn.svm import LinearSVC

Array = NDArray[Any]

BINS = 20
SVM_C = 0.01
TREE_DEPTH, TREE_BINS = 3, 32
LEAST_STDDEV, VOTE_IMAGES, KNOWN_VOTES, SCORED_VOTES = 0.05, 64, 10_000, 5000


class DCI(NamedTuple):
    disentanglement: float
    completeness: float
    informativeness: float


def mig(codes: Array, factors: Array) -> float:
    """Chen et al. 2018: how much more a factor's best dimension tells of it than its second best
    does, as a share of the factor's entropy."""
    binned = [np.digitize(one, np.histogram_bin_edges(one, BINS)[:-1]) for one in codes.T]
    told = np.array([[mutual_info_score(factor, one) for factor in factors.T] for one in binned])
    return float(np.mean(_lead(told) / [entropy(np.bincount(factor)) for factor in factors.T]))


def sap(codes: Array, factors: Array, known: Array) -> float:
    """Kumar et al. 2018: the same lead, in the accuracy of a linear classifier on one dimension."""

    def accuracy(values: Array, factor: Array) -> float:
        classifier = LinearSVC(C=SVM_C, class_weight="balanced", dual=False)
        return classifier.fit(values[known], factor[known]).score(values[~known], factor[~known])

    scores = [[accuracy(one[:, None], factor) for factor in factors.T] for one in codes.T]
    return float(np.mean(_lead(np.array(scores))))


def _lead(scores: Array) -> Array:
    """Of each column's highest value over its second."""
    second, best = np.sort(np.pad(scores, [(1, 0), (0, 0)]), axis=0)[-2:]
    return best - second


def dci(codes: Array, factors: Array, known: Array) -> DCI:
    """Eastwood and Williams 2018: how much boosted trees use each dimension for each factor."""
    importances, accuracies = [], []
    for factor in factors.T:
        trees = HistGradientBoostingClassifier(
            max_depth=TREE_DEPTH, max_bins=TREE_BINS, early_stopping=False, l2_regularization=1.0
        ).fit(codes[known], factor[known])
        importances.append(_importances(trees))
        accuracies.append(trees.score(codes[~known], factor[~known]))
    matrix = np.array(importances).T
    return DCI(concentration(matrix), concentration(matrix.T), float(np.mean(accuracies)))


def _importances(trees: HistGradientBoostingClassifier) -> Array:
    """Each dimension's share of the splits' gains. scikit-learn has a public attribute for that
    only on its exact trees, which take far longer."""
    nodes = np.concatenate([tree.nodes for step in trees._predictors for tree in step])
    splits = nodes[nodes["is_leaf"] == 0]
    gains = np.bincount(splits["feature_idx"], splits["gain"], trees.n_features_in_)
    return gains / (gains.sum() or 1)


def concentration(importances: Array) -> float:
    """1 less the entropy of each row, in the base of its length, weighted by the rows' sums."""
    if not importances.any():
        return 0.0
    spread = entropy(importances + 1e-11, base=max(2, importances.shape[1]), axis=1)
    return float(np.average(1 - spread, weights=importances.sum(axis=1)))


def factor_vae(codes: Array, factors: Array) -> float:
    """Kim and Mnih 2018: among images that share one factor, the dimension that varies least votes
    for it. The score is how often the votes' majority names the factor."""
    stddevs = codes.std(axis=0, ddof=1)
    if not (active := stddevs >= LEAST_STDDEV).any():
        return 0.0
    scaled, random = codes[:, active] / stddevs[active], np.random.RandomState(0)
    alike = [[np.flatnonzero(one == value) for value in range(one.max() + 1)] for one in factors.T]

    def votes(count: int) -> Array:
        table = np.zeros((scaled.shape[1], len(alike)))
        for factor, image in random.randint([len(alike), len(codes)], size=(count, 2)):
            some = random.choice(alike[factor][factors[image, factor]], VOTE_IMAGES)
            table[scaled[some].var(axis=0).argmin(), factor] += 1
        return table

    named = votes(KNOWN_VOTES).argmax(axis=1)
    return float(votes(SCORED_VOTES)[np.arange(len(named)), named].sum() / SCORED_VOTES)
