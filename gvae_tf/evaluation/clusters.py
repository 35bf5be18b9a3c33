"""Sorts codes into subjects without knowing how many there are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.metrics import adjusted_rand_score, silhouette_score

from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.reference import ReferenceCodes
from gvae_tf.evaluation.search import nearest_other, neighbours, sums

LEVELS = np.arange(39, -1, -1) / 40
MOST_JUDGED, NEARLY = 2000, 0.95

type Partition = NDArray[np.int64]


def partitions(codes: NDArray[Any], lowest: float = 0.0) -> Iterator[tuple[float, Partition]]:
    """Each code's cluster at falling levels, down to `lowest`.

    This is average linkage, in rounds (Monath et al. 2021): each cluster joins its nearest one if
    the mean cosine between them reaches the level. That mean is the product of their mean codes.
    """
    unit, clusters = directions(codes), np.arange(len(codes))
    scores, nearest = _nearest(unit)
    for level in [*LEVELS[lowest < LEVELS].tolist(), lowest]:
        while len(joining := np.flatnonzero(scores >= level)):
            ends = joining, nearest[joining]
            links = sparse.coo_array((np.ones(len(joining)), ends), (len(scores), len(scores)))
            clusters = sparse.csgraph.connected_components(links, directed=False)[1][clusters]
            scores, nearest = _nearest(sums(unit, clusters) / np.bincount(clusters)[:, None])
            # The next level takes up what a second round would, with fewer searches.
            if level > lowest:
                break
        yield level, clusters


def _nearest(means: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    return nearest_other(neighbours(means, 2), np.arange(len(means)))


def clusters_at(codes: NDArray[Any], level: float) -> Partition:
    """Numbered from 0, the largest first."""
    for _, clusters in partitions(codes, level):  # noqa: B007
        pass
    return np.argsort(-np.bincount(clusters), kind="stable").argsort()[clusters]


def level_by_classes(reference: ReferenceCodes) -> float:
    """The one that sorts those classes best."""
    tried = partitions(reference.content)
    return _best({level: adjusted_rand_score(reference.class_ids, found) for level, found in tried})


def level_by_silhouette(codes: NDArray[Any]) -> float:
    """For a run with no unseen classes: the one that parts these very codes most clearly."""
    some = np.random.RandomState(0).permutation(len(codes))[:MOST_JUDGED]
    unit = directions(codes[some])
    distances = (1 - unit @ unit.T).clip(0)
    np.fill_diagonal(distances, 0)

    def clarity(found: Partition) -> float:
        is_split = 1 < len(np.unique(found)) < len(found)
        return silhouette_score(distances, found, metric="precomputed") if is_split else 0.0

    return _best({level: clarity(found[some]) for level, found in partitions(codes)})


def _best(merits: dict[float, float]) -> float:
    """The strictest that is nearly as good as any, since a larger heap has closer strangers."""
    best = max(merits.values())
    return max(level for level in merits if merits[level] >= min(best, NEARLY * best))
