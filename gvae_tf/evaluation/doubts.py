"""What looks wrong in labelled codes: labels, copies, and groups that are one subject."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.copies import Sketches
from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.search import nearest_other, neighbours, sums

COPIES_SEARCHED, GROUPS_SEARCHED = 8, 4
# The likeness from which two groups are listed. It is about 1 for one subject.
SAME_SUBJECT = 0.8


class LabelDoubts(NamedTuple):
    """For each code, the other group whose mean is nearest, and by how much its cosine exceeds
    that to the rest of the code's own group. A group's only member has minus infinity."""

    rival: NDArray[np.int64]
    score: NDArray[np.float32]


def label_doubts(unit: NDArray[Any], ids: NDArray[Any]) -> LabelDoubts:
    totals = sums(unit, ids)
    # Without the picture itself, or a label that the model has learnt would vouch for itself.
    own = np.vecdot(unit, directions(totals[ids] - unit))
    best, rival = nearest_other(neighbours(directions(totals), 2, unit), ids)
    return LabelDoubts(
        rival, np.where((np.bincount(ids)[ids] > 1) & (rival >= 0), best - own, -np.inf)
    )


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
