"""What looks wrong in labelled codes: labels, copies, and groups that are one subject."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.copies import Sketches
from gvae_tf.evaluation.search import centres, nearest_other, neighbours, sums

SUPPORTERS, COPIES_SEARCHED, GROUPS_SEARCHED = 3, 8, 4
# The likeness from which two groups are listed. It is about 1 for one subject.
SAME_SUBJECT = 0.8


class LabelDoubts(NamedTuple):
    """For each code, the other group whose mean is nearest, and by how much that group's support
    exceeds its own group's. A group's only member has minus infinity."""

    rival: NDArray[np.int64]
    score: NDArray[np.float32]


def label_doubts(unit: NDArray[Any], ids: NDArray[Any]) -> LabelDoubts:
    rival = nearest_other(neighbours(centres(unit, ids), 2, unit), ids).rows
    score = _support(unit, ids, rival) - _support(unit, ids, ids)
    return LabelDoubts(rival, np.nan_to_num(score, nan=-np.inf))


def _support(unit: NDArray[Any], ids: NDArray[Any], asked: NDArray[Any]) -> NDArray[Any]:
    """Each code's mean cosine to its nearest few others in the `asked` group, or NaN.

    A model that learns a wrong label draws the picture towards its group's mean, but less so
    towards any one picture there.
    """
    support, members = np.full(len(unit), np.nan, np.float32), _rows_by_value(ids)
    for group, rows in _rows_by_value(asked).items():
        if group in members:
            scores, found = neighbours(unit[members[group]], SUPPORTERS + 1, unit[rows])
            counts = (found >= 0) & (members[group][found] != rows[:, None])
            counts &= counts.cumsum(axis=1) <= SUPPORTERS
            support[rows] = np.ma.array(scores, mask=~counts).mean(axis=1).filled(np.nan)
    return support


def _rows_by_value(values: NDArray[Any]) -> dict[int, NDArray[Any]]:
    order = np.argsort(values, kind="stable")
    different, starts = np.unique(values[order], return_index=True)
    return dict(zip(different.tolist(), np.split(order, starts[1:]), strict=True))


def originals(sketches: Sketches) -> NDArray[np.int64]:
    """For each picture, the first one of which it is a copy, or else itself."""
    reach, own = sketches[:, :1].astype(np.float32), np.arange(len(sketches))[:, None]
    squares, rows = neighbours(sketches[:, 1:], COPIES_SEARCHED, euclidean=True)
    return np.minimum(np.where((squares < reach**2) & (rows >= 0), rows, own), own).min(axis=1)


def same_subjects(unit: NDArray[Any], ids: NDArray[Any]) -> dict[tuple[int, int], float]:
    """The likeness of pairs of groups, highest first: the mean cosine between the two, over the
    geometric mean of those within each. A lone picture has the usual one within."""
    sizes, totals = np.bincount(ids), sums(unit, ids)
    if not (several := sizes > 1).any():
        return {}
    within = (np.vecdot(totals, totals) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    usual = np.median(within[several])
    # Few pictures tell it roughly, and a mixed group would be like every other.
    within = np.maximum((within * (sizes - 1) + usual) / sizes, max(usual / 2, 1e-3))
    scores, rows = neighbours(totals / (sizes * np.sqrt(within))[:, None], GROUPS_SEARCHED)
    pairs = {
        (int(min(one, rows[one, at])), int(max(one, rows[one, at]))): float(scores[one, at])
        for one, at in np.argwhere(scores >= SAME_SUBJECT)
        if rows[one, at] != one
    }
    return dict(sorted(pairs.items(), key=lambda item: -item[1]))
