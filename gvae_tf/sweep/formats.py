"""A sweep's tables as Markdown, CSV and a page."""

import csv
import io
from pathlib import Path

from gvae_tf.files import write_text
from gvae_tf.models import MODELS
from gvae_tf.report.rendering import render
from gvae_tf.report.view_figures import view_figures
from gvae_tf.sweep.findings import Column, Figure, Findings, Table
from gvae_tf.sweep.sections import sections
from gvae_tf.sweep.variant_figures import variant_figures

LEGEND = "Figures are the mean ± s.d. over seeds. A run that collapses is replaced by a new seed."


def write_tables(findings: Findings, folder: Path) -> None:
    write_text(folder / "table.md", as_markdown(findings))
    write_text(folder / "table.csv", as_csv(findings))
    write_text(folder / "table.html", as_page(findings))


def as_markdown(findings: Findings) -> str:
    blocks = [LEGEND]
    for section in sections(findings):
        blocks += [f"### {section.dataset}", " ".join(section.remarks)]
        for header, *body in map(_texts, section.tables):
            lines = (header, ["---"] * len(header), *body)
            blocks.append("\n".join(f"| {' | '.join(line)} |" for line in lines))
    for dataset, reason in findings.skipped.items():
        # An indented block, since the reason may quote the user's paths.
        blocks += [f"Not run, for lack of its data: {dataset}", "    " + " ".join(reason.split())]
    return "\n\n".join(blocks) + "\n"


def as_csv(findings: Findings) -> str:
    """Each data set's most detailed table."""
    tables = [(section, section.tables[-1]) for section in sections(findings)]
    columns = {name: column for _, table in tables for name, column in table.columns.items()}
    spreads = [f"{name}_std" for name, column in columns.items() if column.has_std]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, ["dataset", "method", *columns, *spreads, "remarks"], lineterminator="\n"
    )
    writer.writeheader()
    for section, table in tables:
        for row in table.rows:
            line = {"dataset": section.dataset, "method": row.method}
            for name, figure in row.figures.items():
                line[name] = f"{figure.mean:.6g}"
                if columns[name].has_std and figure.std is not None:
                    line[f"{name}_std"] = f"{figure.std:.6g}"
            writer.writerow({**line, "remarks": " ".join(section.remarks)})
    for dataset, reason in findings.skipped.items():
        writer.writerow({"dataset": dataset, "remarks": f"Not run: {reason}"})
    return text.getvalue()


def as_page(findings: Findings) -> str:
    parts = [
        {
            **vars(section),
            "tables": [_texts(table) for table in section.tables],
            "figures": variant_figures(section.tables[-1]) if len(section.tables) > 1 else [],
            "views": view_figures(
                [c.runs[0] for c in section.cells if c.runs and c.runs[0].about.uses_groups]
            ),
        }
        for section in sections(findings)
    ]
    models = list(dict.fromkeys(MODELS[cell.model] for cell in findings.cells))
    return render(
        "sweep.html", models=models, legend=LEGEND, sections=parts, skipped=findings.skipped
    )


def _texts(table: Table) -> list[list[str]]:
    """A header and the rows, without the columns that no row fills."""
    rows = table.rows
    shown = {name: c for name, c in table.columns.items() if any(name in r.figures for r in rows)}
    return [
        ["method", *(column.title for column in shown.values())],
        *([row.method, *(_text(row.figures.get(n), c) for n, c in shown.items())] for row in rows),
    ]


def _text(figure: Figure | None, column: Column) -> str:
    if figure is None:
        return ""
    parts = figure if column.has_std and figure.std is not None else figure[:1]
    return " ± ".join(f"{part:.{column.decimals}f}" for part in parts)
