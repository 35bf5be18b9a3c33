"""A table of means and s.d. over seeds, before it is given a format."""

import dataclasses
import statistics
from collections.abc import Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    mean: float
    std: float | None = None


def over_seeds(values: Sequence[float]) -> Figure:
    return Figure(statistics.mean(values), statistics.stdev(values) if len(values) > 1 else None)


class Column(NamedTuple):
    title: str
    decimals: int = 1
    has_std: bool = False


COUNTS = {"seeds": Column("seeds", 0), "replaced": Column("replaced", 0)}


@dataclasses.dataclass(frozen=True)
class Row:
    """`figures` are by column; those that do not apply are left out."""

    method: str
    figures: dict[str, Figure]
    published: bool = False


@dataclasses.dataclass(frozen=True)
class Table:
    """`columns` are by their names in the CSV file."""

    columns: dict[str, Column]
    rows: list[Row]
