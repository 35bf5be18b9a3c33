"""Kinds of value, which say what they expect when they refuse one."""

import math
import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """`convert` takes text, and returns None or raises ValueError unless that is `expected`.

    A path that `must_exist` is looked for only when a user names it, since a run outlives its data.
    """

    convert: Callable[[str], Any]
    expected: str
    must_exist: bool = False

    def parse(self, given: Any) -> Any:
        try:
            value = self.convert(str(given))
        except ValueError, OverflowError:
            value = None
        if value is None:
            raise ValueError(f"expected {self.expected}.")
        return value


def number(allowed: Callable[[float], bool], expected: str) -> Kind:
    return Kind(
        lambda text: float(text) if math.isfinite(float(text)) and allowed(float(text)) else None,
        expected,
    )


def whole_number(lowest: int, highest: int) -> Kind:
    def convert(text: str) -> int | None:
        value = float(text)
        return int(value) if value.is_integer() and lowest <= value <= highest else None

    return Kind(convert, f"a whole number from {lowest:,} to {highest:,}")


def choice(values: Iterable[Any], unlisted: Iterable[str] = ()) -> Kind:
    """The `unlisted` names stand for what only Python can give."""
    listed = {str(value): value for value in values}
    known = listed | {name: name for name in unlisted}
    return Kind(lambda text: known.get(text.lower()), f"one of {', '.join(listed)}")


def existing_path(what: str) -> Kind:
    """Made absolute, so that a run can be taken up again from anywhere."""
    return Kind(lambda text: text and os.path.abspath(os.path.expanduser(text)), what, True)


NAME = Kind(lambda text: text or None, "a name")
PATH = Kind(lambda text: os.path.expanduser(text) or None, "a path")
RUN_DIR = existing_path("a run directory")
SWITCH = Kind(lambda text: {"true": True, "false": False}.get(text.lower()), "true or false")
POSITIVE = number(lambda value: value > 0, "a number above 0")
WEIGHT = number(lambda value: value >= 0, "a number of 0 or more")
SHARE = number(lambda value: 0 <= value <= 1, "a number from 0 to 1")
DIMS = whole_number(1, 65536)
SMALLEST_SIDE, LARGEST_SIDE = 8, 256
SIDE = whole_number(SMALLEST_SIDE, LARGEST_SIDE)
