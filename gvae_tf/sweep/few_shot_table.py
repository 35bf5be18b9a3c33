"""Table 1 of Hosoya 2019 for one data set: the models beside baselines and the paper's figures."""

import functools
import statistics
from collections.abc import Callable, Sequence

from gvae_tf.evaluation.baselines import UNTUNED_TRUNK
from gvae_tf.report.factors import TITLES
from gvae_tf.results import Results
from gvae_tf.sweep.findings import COUNTS, Cell, Column, Figure, Row, Table, over_seeds
from gvae_tf.sweep.published import TABLE_1

COLUMNS = {
    "1_shot": Column("1-shot %", has_std=True),
    "5_shot": Column("5-shot %", has_std=True),
    "paper_1_shot": Column("paper's 1-shot", has_std=True),
    "paper_5_shot": Column("paper's 5-shot", has_std=True),
    "leak": Column("leak %"),
    "swap_error": Column("swap error", 4),
    "pose_found": Column("pose found %", has_std=True),
    **{name: Column(title, 2, has_std=True) for name, title in TITLES.items()},
    "content_dims": Column("effective content dims"),
    "impact_ratio": Column("median impact ratio", 2),
    **COUNTS,
}


def _factor_score(name: str, run: Results) -> float | None:
    return getattr(run.factor_scores, name, None)


_MEASURES: dict[str, Callable[[Results], float | None]] = {
    "1_shot": lambda run: run.few_shot[1].mean if 1 in run.few_shot else None,
    "5_shot": lambda run: run.few_shot[5].mean if 5 in run.few_shot else None,
    "leak": lambda run: run.leak.mean if run.leak else None,
    "swap_error": lambda run: run.swap_error,
    "pose_found": lambda run: run.pose_retrieval.found if run.pose_retrieval else None,
    **{name: functools.partial(_factor_score, name) for name in TITLES},
    "content_dims": lambda run: run.effective_dims.content,
    "impact_ratio": lambda run: (
        statistics.median(run.by_view.impact_ratios) if run.by_view else None
    ),
}


def few_shot_table(cells: Sequence[Cell]) -> Table:
    rows = [_model_row(cell) for cell in cells]
    if runs := [run for cell in cells for run in cell.runs]:
        baselines = runs[0].baselines
        if trunk := next(filter(None, (run.baselines.trunk for run in runs)), None):
            rows.append(Row(UNTUNED_TRUNK, {f"{n}_shot": Figure(trunk[n].mean) for n in trunk}))
        for method, means in (
            ("colour histogram", {shots: s.mean for shots, s in baselines.histogram.items()}),
            ("raw pixels", {shots: s.mean for shots, s in baselines.pixels.items()}),
            ("chance", baselines.chance),
        ):
            rows.append(Row(method, {f"{shots}_shot": Figure(means[shots]) for shots in means}))
    return Table(COLUMNS, rows)


def few_shot_remarks(dataset: str) -> list[str]:
    if dataset not in TABLE_1:
        return []
    whose = "The paper's columns are the figures of Hosoya 2019, not ours."
    return [line for line in (whose, TABLE_1[dataset].difference) if line]


def _model_row(cell: Cell) -> Row:
    figures = cell.counts
    for column, measure in _MEASURES.items():
        if values := [value for value in map(measure, cell.runs) if value is not None]:
            figures[column] = over_seeds(values)
    if cell.dataset in TABLE_1:
        figures |= TABLE_1[cell.dataset].scores.get(cell.model, {})
    return Row(cell.title, figures)
