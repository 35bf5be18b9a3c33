"""Chooses the groups that training never sees."""

import hashlib
from collections.abc import Iterable

SHARE = 0.15  # For test, and again for validation.
FEWEST = 2


def hold_out(names: Iterable[str]) -> dict[str, str]:
    """The split of each group that is held out.

    A name's hash decides, so a group keeps its split as the data grows. Only where chance would
    give a split too few or too many groups do the next hashes make up for it.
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
