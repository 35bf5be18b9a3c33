"""Chooses the groups that training never sees."""

import hashlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.store import SPLITS, Column

SHARE = 0.15  # For test, and again for validation.
FEWEST = 2


def split_of_rows(groups: Column, splits: Column) -> NDArray[np.int64]:
    """By its place in `SPLITS`. A row without a split follows its group, or else its name."""
    told = np.array([SPLITS.index(name) if name else -1 for name in splits.names])[splits.ids]
    of_group = np.full(len(groups.names), -1)
    of_group[groups.ids[splits.known]] = told[splits.known]
    # A lone image cannot be scored, but it can be told from others in training.
    held_out = hold_out(groups.names[(of_group < 0) & (np.bincount(groups.ids) > 1)])
    by_name = [SPLITS.index(held_out.get(name, "train")) for name in groups.names]
    return np.where(splits.known, told, np.where(of_group < 0, by_name, of_group)[groups.ids])


def hold_out(names: Iterable[str]) -> dict[str, str]:
    """The split of each group that is held out.

    A name's hash decides, so a group keeps its split as the data grows. Only where chance would
    give a split too few or too many groups are groups moved between the splits.
    """
    places = {name: _place(name) for name in names}
    ordered = sorted(places, key=places.__getitem__)
    test = _count(sum(place < SHARE for place in places.values()), len(ordered))
    validation = _count(sum(place > 1 - SHARE for place in places.values()), len(ordered))
    if len(ordered) < 4 * FEWEST:
        test, validation = FEWEST * (len(ordered) >= 2 * FEWEST + 1), 0
    return {
        **dict.fromkeys(ordered[:test], "test"),
        **dict.fromkeys(ordered[len(ordered) - validation :], "validation"),
    }


def _count(by_hash: int, groups: int) -> int:
    """By hash, but within a seventh (or 3 to 10) and a fifth of the groups."""
    fewest = max(min(groups // 4, 3), min(groups // 7, 10))
    return max(min(by_hash, groups // 5), fewest)


def _place(name: str) -> float:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6]) / 2**48
