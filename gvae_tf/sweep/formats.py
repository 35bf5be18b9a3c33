"""A sweep's table as Markdown, CSV and a page."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from gvae_tf.files import write_text
from gvae_tf.report.rendering import render
from gvae_tf.report.view_figures import view_figures
from gvae_tf.sweep.cells import Findings
from gvae_tf.sweep.table import COLUMNS, Column, Figure, Row, remarks, rows

LEGEND = (
    "Few-shot recognition of unseen classes: the mean ± s.d. over seeds. The paper's columns are "
    "the figures of Hosoya 2019, not ours. A run that collapses is replaced by a new seed."
)


def write_tables(findings: Findings, folder: Path) -> None:
    write_text(folder / "table.md", as_markdown(findings))
    write_text(folder / "table.csv", as_csv(findings))
    write_text(folder / "table.html", as_page(findings))


def as_markdown(findings: Findings) -> str:
    blocks = [LEGEND]
    for dataset, cells in findings.by_dataset().items():
        header, *body = _texts(rows(cells))
        lines = [f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body)]
        blocks += [f"### {dataset}", " ".join(remarks(cells)), "\n".join(lines)]
    for dataset, reason in findings.skipped.items():
        # An indented block, since the reason may quote the user's paths.
        blocks += [f"Not run, for lack of its data: {dataset}", "    " + " ".join(reason.split())]
    return "\n\n".join(blocks) + "\n"


def as_csv(findings: Findings) -> str:
    spreads = [f"{name}_std" for name, column in COLUMNS.items() if column.has_std]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, ["dataset", "method", *COLUMNS, *spreads, "remarks"], lineterminator="\n"
    )
    writer.writeheader()
    for dataset, cells in findings.by_dataset().items():
        for row in rows(cells):
            line = {"dataset": dataset, "method": row.method, "remarks": " ".join(remarks(cells))}
            for name, figure in row.figures.items():
                line[name] = f"{figure.mean:.6g}"
                if COLUMNS[name].has_std and figure.std is not None:
                    line[f"{name}_std"] = f"{figure.std:.6g}"
            writer.writerow(line)
    for dataset, reason in findings.skipped.items():
        writer.writerow({"dataset": dataset, "remarks": f"Not run: {reason}"})
    return text.getvalue()


def as_page(findings: Findings) -> str:
    sections = [
        {
            "dataset": dataset,
            "remarks": remarks(cells),
            "rows": _texts(rows(cells)),
            "views": view_figures([c.runs[0] for c in cells if c.runs and c.model != "vae"]),
        }
        for dataset, cells in findings.by_dataset().items()
    ]
    return render("sweep.html", legend=LEGEND, sections=sections, skipped=findings.skipped)


def _texts(table: Sequence[Row]) -> list[list[str]]:
    """A header and the rows, without the columns that no row fills."""
    shown = {name: c for name, c in COLUMNS.items() if any(name in row.figures for row in table)}
    return [
        ["method", *(column.title for column in shown.values())],
        *([row.method, *(_text(row.figures.get(n), c) for n, c in shown.items())] for row in table),
    ]


def _text(figure: Figure | None, column: Column) -> str:
    if figure is None:
        return ""
    parts = figure if column.has_std and figure.std is not None else figure[:1]
    return " ± ".join(f"{part:.{column.decimals}f}" for part in parts)
