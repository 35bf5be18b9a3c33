"""Gives classes to the three splits."""

from collections.abc import Iterable


def split_by_number(number: int, last_train: int, last_validation: int) -> str:
    if number <= last_train:
        return "train"
    return "validation" if number <= last_validation else "test"


def split_by_rank(names: Iterable[str], test_share: float) -> dict[str, str]:
    """The last `test_share` of the sorted names test; the last tenth of the others validate."""
    ordered = sorted(set(names))
    seen = len(ordered) - round(len(ordered) * test_share)
    return {
        name: split_by_number(rank, seen - round(seen / 10), seen)
        for rank, name in enumerate(ordered, start=1)
    }
