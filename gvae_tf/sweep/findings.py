"""What a sweep has found, and tables of its means and s.d. over seeds."""

import dataclasses
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from gvae_tf.models import MODELS
from gvae_tf.results import Results


@dataclasses.dataclass
class Cell:
    """One model on one data set, under its `data_options`.

    Attributes:
        runs: the healthy ones, at most one for each seed.
        replaced: runs that collapsed or diverged and were followed by a new seed.
        given_up: seeds whose last replacement collapsed too.
    """

    dataset: str
    model: str
    runs: list[Results] = dataclasses.field(default_factory=list)
    replaced: int = 0
    given_up: int = 0
    data_options: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def title(self) -> str:
        return MODELS[self.model].TITLE

    @property
    def counts(self) -> dict[str, Figure]:
        return {"seeds": Figure(len(self.runs)), "replaced": Figure(self.replaced)}


@dataclasses.dataclass
class Findings:
    cells: list[Cell]
    skipped: dict[str, str] = dataclasses.field(default_factory=dict)  # The reason, by data set.

    def by_dataset(self) -> dict[str, list[Cell]]:
        """The data sets that have any outcome."""
        begun = dict.fromkeys(c.dataset for c in self.cells if c.runs or c.replaced)
        return {name: [cell for cell in self.cells if cell.dataset == name] for name in begun}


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
