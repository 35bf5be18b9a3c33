"""Kinds of flag that say what they expect when they refuse a value."""

import math
import os
from collections.abc import Callable, Sequence
from typing import Any

from absl import flags


class Parser(flags.ArgumentParser[Any]):
    """`convert` returns None or raises ValueError for text that is not `expected`."""

    def __init__(self, convert: Callable[[str], Any], expected: str) -> None:
        self._convert, self._expected = convert, expected

    def parse(self, argument: str) -> Any:
        try:
            value = self._convert(str(argument))
        except ValueError:
            value = None
        if value is None:
            raise ValueError(f"expected {self._expected}.")
        return value


def whole_number(lowest: int, highest: int) -> Parser:
    return Parser(
        lambda text: int(text) if lowest <= int(text) <= highest else None,
        f"a whole number from {lowest:,} to {highest:,}",
    )


def number(allowed: Callable[[float], bool], expected: str) -> Parser:
    return Parser(
        lambda text: float(text) if math.isfinite(float(text)) and allowed(float(text)) else None,
        expected,
    )


def choice(names: Sequence[str]) -> Parser:
    return Parser(
        lambda text: text.lower() if text.lower() in names else None, f"one of {', '.join(names)}"
    )


def path() -> Parser:
    return Parser(lambda text: os.path.expanduser(text) or None, "a path")


def existing_path(what: str) -> Parser:
    """Made absolute, so that a run can be taken up again from anywhere."""

    def convert(text: str) -> str | None:
        expanded = os.path.expanduser(text)
        return os.path.abspath(expanded) if os.path.exists(expanded) else None

    return Parser(convert, f"{what}, but there is nothing at that path")


def output_file(*endings: str) -> Parser:
    return Parser(
        lambda text: os.path.expanduser(text) if text.lower().endswith(endings) else None,
        f"a file name that ends in {' or '.join(endings)}",
    )


def paths(parser: Parser) -> Parser:
    """Paths with commas between them, or one path with a comma in it."""

    def convert(text: str) -> list[str]:
        return [parser.parse(text)] if os.path.exists(text) else several(parser).parse(text)

    return Parser(
        convert, "files or folders, with commas, but there is nothing at one of those paths"
    )


def several(parser: Parser) -> Parser:
    """Values with commas between them."""

    class Several(Parser):
        def parse(self, argument: str) -> Any:
            return [parser.parse(item.strip()) for item in argument.split(",")]

    return Several(str, "")


NAME = Parser(lambda text: text or None, "a name")
POSITIVE = number(lambda value: value > 0, "a number above 0")
WEIGHT = number(lambda value: value >= 0, "a number of 0 or more")
# `define`, less its first argument.
Define = Callable[..., None]


class _Flag(flags.Flag[Any]):
    replaces: flags.Flag[Any] | None = None

    def parse(self, argument: Any) -> None:
        super().parse(argument)
        if self.replaces is not None:
            self.replaces.value = None


def define(
    values: flags.FlagValues,
    name: str,
    parser: Parser,
    default: Any,
    description: str,
    required: bool = False,
) -> None:
    flags.DEFINE_flag(_Flag(parser, flags.ArgumentSerializer(), name, default, description), values)
    if required:

        def given(value: Any) -> bool:
            if value is None:
                raise flags.Error(f"--{name} is missing. {description}")
            return True

        flags.register_validator(name, given, flag_values=values)


def later_one_wins(values: flags.FlagValues, first: str, second: str) -> None:
    """Giving either flag clears the other."""
    for name, other in ((first, second), (second, first)):
        flag = values[name]
        assert isinstance(flag, _Flag)
        flag.replaces = values[other]
