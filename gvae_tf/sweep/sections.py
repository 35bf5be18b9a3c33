"""What a sweep has to say about each data set."""

import dataclasses
import statistics
from collections.abc import Sequence

from gvae_tf.evaluation.domains import DomainScores
from gvae_tf.sweep.domain_tables import by_variant, domain_remarks, overview
from gvae_tf.sweep.few_shot_table import few_shot_remarks, few_shot_table
from gvae_tf.sweep.findings import Cell, Findings, Table


@dataclasses.dataclass(frozen=True)
class Section:
    """`study` is one run's scores across domains, where the data has domains."""

    dataset: str
    cells: Sequence[Cell]
    study: DomainScores | None
    remarks: list[str]
    tables: list[Table]


def sections(findings: Findings) -> list[Section]:
    return [_section(dataset, cells) for dataset, cells in findings.by_dataset().items()]


def _section(dataset: str, cells: Sequence[Cell]) -> Section:
    study = next((run.domains for cell in cells for run in cell.runs), None)
    if study is None:
        remarks, tables = few_shot_remarks(dataset), [few_shot_table(cells)]
    else:
        remarks, tables = domain_remarks(cells, study), [by_variant(cells, study)]
        if any(cell.data_options != cells[0].data_options for cell in cells if cell.runs):
            tables.insert(0, overview(cells, study))
    return Section(dataset, cells, study, _run_remarks(cells) + remarks, tables)


def _run_remarks(cells: Sequence[Cell]) -> list[str]:
    runs = [run for cell in cells for run in cell.runs]
    lines = []
    if runs:
        first, minutes = runs[0], statistics.mean(run.seconds for run in runs) / 60
        count, what = (first.images, "images") if first.domains else (first.classes, "classes")
        lines.append(
            f"{count:,} {first.split} {what}; {minutes:.1f} minutes and "
            f"{statistics.mean(run.steps for run in runs):,.0f} steps a run ({first.device})."
        )
        lines += first.notes
    return lines + [
        f"{cell.title}: {cell.given_up} of the seeds collapsed in every replacement."
        for cell in cells
        if cell.given_up
    ]
