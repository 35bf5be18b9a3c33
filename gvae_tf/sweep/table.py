"""A sweep's rows: means and s.d. over seeds, beside baselines and the paper's figures."""

import dataclasses
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gvae_tf.report.rendering import MODEL_NAMES
from gvae_tf.results import Results
from gvae_tf.sweep.cells import Cell
from gvae_tf.sweep.published import TABLE_1, Published


class Figure(NamedTuple):
    mean: float
    std: float | None = None


@dataclasses.dataclass(frozen=True)
class Row:
    """`figures` are by column of `COLUMNS`; those that do not apply are left out."""

    method: str
    figures: dict[str, Figure]


class Column(NamedTuple):
    title: str
    decimals: int = 1
    has_std: bool = False


COLUMNS = {
    "1_shot": Column("1-shot %", has_std=True),
    "5_shot": Column("5-shot %", has_std=True),
    "paper_1_shot": Column("paper's 1-shot", has_std=True),
    "paper_5_shot": Column("paper's 5-shot", has_std=True),
    "leak": Column("leak %"),
    "swap_error": Column("swap error", 4),
    "content_dims": Column("effective content dims"),
    "impact_ratio": Column("median impact ratio", 2),
    "seeds": Column("seeds", 0),
    "replaced": Column("replaced", 0),
}

_MEASURES: dict[str, Callable[[Results], float | None]] = {
    "1_shot": lambda run: run.few_shot[1].mean if 1 in run.few_shot else None,
    "5_shot": lambda run: run.few_shot[5].mean if 5 in run.few_shot else None,
    "leak": lambda run: run.leak.mean if run.leak else None,
    "swap_error": lambda run: run.swap_error,
    "content_dims": lambda run: run.effective_dims.content,
    "impact_ratio": lambda run: (
        statistics.median(run.by_view.impact_ratios) if run.by_view else None
    ),
}


def rows(cells: Sequence[Cell]) -> list[Row]:
    """For the cells of one data set: the models, and then the baselines."""
    table = [_model_row(cell) for cell in cells]
    if runs := [run for cell in cells for run in cell.runs]:
        baselines = runs[0].baselines
        for method, means in (
            ("colour histogram", {shots: s.mean for shots, s in baselines.histogram.items()}),
            ("raw pixels", {shots: s.mean for shots, s in baselines.pixels.items()}),
            ("chance", baselines.chance),
        ):
            table.append(Row(method, {f"{shots}_shot": Figure(means[shots]) for shots in means}))
    return table


def remarks(cells: Sequence[Cell]) -> list[str]:
    """What a reader needs to know to read one data set's rows."""
    runs = [run for cell in cells for run in cell.runs]
    lines = []
    if runs:
        minutes = statistics.mean(run.seconds for run in runs) / 60
        lines.append(
            f"{runs[0].classes} {runs[0].split} classes; {minutes:.1f} minutes and "
            f"{statistics.mean(run.steps for run in runs):,.0f} steps a run ({runs[0].device})."
        )
        lines += runs[0].notes
    lines += [
        f"{MODEL_NAMES[cell.model]}: {cell.given_up} of the seeds collapsed in every replacement."
        for cell in cells
        if cell.given_up
    ]
    difference = _published(cells[0].dataset).difference
    return [*lines, difference] if difference else lines


def _published(dataset: str) -> Published:
    return TABLE_1.get(dataset, Published({}))


def _model_row(cell: Cell) -> Row:
    figures = {"seeds": Figure(len(cell.runs)), "replaced": Figure(cell.replaced)}
    for column, measure in _MEASURES.items():
        if values := [value for value in map(measure, cell.runs) if value is not None]:
            spread = statistics.stdev(values) if len(values) > 1 else None
            figures[column] = Figure(statistics.mean(values), spread)
    for shots, score in _published(cell.dataset).scores.get(cell.model, {}).items():
        figures[f"paper_{shots}_shot"] = Figure(score.mean, score.std)
    return Row(MODEL_NAMES[cell.model], figures)
