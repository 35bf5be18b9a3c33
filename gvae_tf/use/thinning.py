"""Picks a few evenly spread items from many."""

from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")


def thinned(items: Iterable[Item], most: int) -> list[Item]:
    """A video's length is known only at its end, so what is kept is halved as it grows."""
    kept: list[Item] = []
    step = 1
    for number, item in enumerate(items):
        if number % step == 0:
            kept.append(item)
        if len(kept) > 4 * most:
            kept, step = kept[::2], 2 * step
    count = min(most, len(kept))
    return [kept[place * len(kept) // count] for place in range(count)]
