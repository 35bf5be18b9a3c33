"""Finds the most similar codes, with FAISS and with no table of all pairs."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gvae_tf.evaluation.few_shot import directions

ROWS_AT_ONCE, PROBES_AT_ONCE, RESULTS_AT_ONCE = 2**14, 2**10, 2**20
# For more probes than this, it pays to unpack the keys for a matrix product.
FEW_PROBES = 8
# Among more points, neighbours are looked for only in so many of the nearest cells.
MOST_SEARCHED_WHOLE, CELLS_SEARCHED = 20_000, 8


class Found(NamedTuple):
    """`[probes, count]`, best first. Where there are too few, the row is -1."""

    scores: NDArray[np.float32]
    rows: NDArray[np.int64]


def packed(codes: NDArray[Any]) -> NDArray[np.float16]:
    """Directions in half precision, which changes a cosine by about 0.0001."""
    unit = np.empty(codes.shape, np.float16)
    for start in range(0, len(codes), ROWS_AT_ONCE):
        unit[start : start + ROWS_AT_ONCE] = directions(codes[start : start + ROWS_AT_ONCE])
    return unit


def pooled_score(nearest: Any, centre: Any, pooling: float) -> Any:
    """A name's score, from the cosines to its nearest picture and to the mean of its pictures."""
    return (1 - pooling) * nearest + pooling * centre


class NameIndex:
    """An exact search for the names of the highest `pooled_score`. That score is linear, so each
    picture has one key: its code, moved towards its name's mean.

    Args:
        name_ids: for each row of `codes`, its name's number. None is left out.
    """

    def __init__(self, codes: NDArray[Any], name_ids: NDArray[Any], pooling: float) -> None:
        self.name_ids, self.sizes, self.pooling = name_ids, np.bincount(name_ids), pooling
        self.order = np.argsort(name_ids, kind="stable")
        self.starts = np.cumsum(self.sizes) - self.sizes
        kind = faiss.ScalarQuantizer.QT_fp16
        self._index = faiss.IndexScalarQuantizer(codes.shape[1], kind, faiss.METRIC_INNER_PRODUCT)
        # Growing by itself, it would hold two copies at times.
        self._index.codes.resize(len(codes) * self._index.code_size)
        self._index.codes.resize(0)
        firsts = np.unique(self.starts[name_ids[self.order[::ROWS_AT_ONCE]]])
        for start, end in itertools.pairwise([*firsts, len(codes)]):
            rows = self.order[start:end]
            unit, ids = directions(codes[rows]), name_ids[rows] - name_ids[rows[0]]
            self._index.add(pooled_score(unit, centres(unit, ids)[ids], pooling))

    def keys(self) -> Iterator[NDArray[np.float32]]:
        """In blocks, and in `order`."""
        for start in range(0, len(self.order), ROWS_AT_ONCE):
            yield self._index.reconstruct_n(start, min(ROWS_AT_ONCE, len(self.order) - start))

    def rows_of(self, name_id: int) -> NDArray[np.int64]:
        return self.order[self.starts[name_id] :][: self.sizes[name_id]]

    def best_names(self, probes: NDArray[Any], count: int) -> Found:
        """The most similar picture of each of the best `count` names."""
        found = Found(
            np.full((len(probes), count), -np.inf, "f4"), np.full((len(probes), count), -1)
        )
        wanted, unit, left = min(count, len(self.sizes)), directions(probes), np.arange(len(probes))
        # A name's pictures rank side by side, so it may take many to reach so many names.
        depth = 1 + (wanted - 1) * math.ceil(np.average(self.sizes, weights=self.sizes))
        while len(left):
            depth = min(depth, len(self.order))
            step = max(1, min(RESULTS_AT_ONCE // depth, PROBES_AT_ONCE))
            for part in np.split(left, range(step, len(left), step)):
                scores, rows = self._nearest(unit[part], depth)
                is_first = _is_first(self.name_ids[rows])
                places = is_first.cumsum(axis=1) - 1
                probe, at = np.nonzero(is_first & (places < count))
                cells = part[probe], places[probe, at]
                found.scores[cells], found.rows[cells] = scores[probe, at], rows[probe, at]
            left, depth = left[found.rows[left, wanted - 1] < 0], 8 * depth
        return found

    def _nearest(self, unit: NDArray[np.float32], count: int) -> Found:
        if len(unit) <= FEW_PROBES:
            scores, places = self._index.search(unit, count)
            return Found(scores, self.order[places])
        best = faiss.ResultHeap(len(unit), count, keep_max=True)
        for number, keys in enumerate(self.keys()):
            # NumPy's product is twice as quick as that of FAISS's wheels.
            scores = unit @ keys.T
            best.heaps.addn(len(keys), faiss.swig_ptr(scores), number * ROWS_AT_ONCE)
        best.finalize()
        return Found(best.D, self.order[best.I])


def _is_first(ids: NDArray[Any]) -> NDArray[np.bool_]:
    """True where a value comes for the first time in its row."""
    order, is_first = np.argsort(ids, axis=1, kind="stable"), np.empty(ids.shape, bool)
    is_new = np.diff(np.take_along_axis(ids, order, 1), prepend=-1) != 0
    np.put_along_axis(is_first, order, is_new, 1)
    return is_first


def sums(values: NDArray[Any], ids: NDArray[Any]) -> NDArray[np.float32]:
    """Of the rows of each id, from 0."""
    ones = np.ones(len(ids), np.float32)
    return sparse.csr_array((ones, (ids, np.arange(len(ids))))) @ values.astype("f4", copy=False)


def centres(unit: NDArray[Any], ids: NDArray[Any]) -> NDArray[np.float32]:
    return directions(sums(unit, ids))


def neighbours(
    points: NDArray[Any], count: int, probes: NDArray[Any] | None = None, euclidean: bool = False
) -> Found:
    """Of each of `probes`, by default the `points` themselves. The scores are inner products, or
    squared distances. Among very many points it misses a few."""
    points = np.ascontiguousarray(points, np.float32)
    metric = faiss.METRIC_L2 if euclidean else faiss.METRIC_INNER_PRODUCT
    layout = "Flat" if len(points) <= MOST_SEARCHED_WHOLE else f"IVF{math.isqrt(len(points))},Flat"
    index: Any = faiss.index_factory(points.shape[1], layout, metric)
    if not index.is_trained:
        index.nprobe, index.cp.max_points_per_centroid = CELLS_SEARCHED, 64
        index.train(points)
    index.add(points)
    return Found(*index.search(points if probes is None else probes, count))


def nearest_other(found: Found, own: NDArray[Any]) -> Found:
    """Of two neighbours, the first that is not the probe's `own` row."""
    column = (found.rows[:, 0] == own).astype(int)
    cells = np.arange(len(own)), column
    return Found(found.scores[cells], found.rows[cells])
