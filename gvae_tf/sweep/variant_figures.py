"""Each measure against the variant of the data: the share of White faces, or the angle left out."""

import math
from collections.abc import Sequence
from typing import Any

import matplotlib.figure

from gvae_tf.sweep.findings import COUNTS, Table

GREYS = {"raw pixels": "black", "chance": "silver"}
PANELS = 4


def variant_figures(table: Table) -> list[matplotlib.figure.Figure]:
    """For a table whose first column is the variant. Four measures make a figure."""
    variant, *names = (name for name in table.columns if name not in COUNTS)
    starts = range(0, len(names), PANELS)
    return [_figure(table, variant, names[start : start + PANELS]) for start in starts]


def _figure(table: Table, variant: str, names: Sequence[str]) -> matplotlib.figure.Figure:
    height = math.ceil(len(names) / 2)
    figure = matplotlib.figure.Figure(figsize=(10, 3.2 * height + 0.8), layout="constrained")
    # A paper's line has the colour of our run of that method.
    ours = list(dict.fromkeys(row.method.removesuffix(" (paper)") for row in table.rows))
    colours = {m: f"C{n}" for n, m in enumerate(m for m in ours if m not in GREYS)} | GREYS
    lines = {}
    for place, name in enumerate(names, start=1):
        axes = figure.add_subplot(height, 2, place)
        for method in dict.fromkeys(row.method for row in table.rows):
            rows = [row for row in table.rows if row.method == method and name in row.figures]
            rows.sort(key=lambda row: row.figures[variant].mean)
            if rows:
                lines[method] = axes.errorbar(
                    [row.figures[variant].mean for row in rows],
                    [row.figures[name].mean for row in rows],
                    [row.figures[name].std or 0 for row in rows],
                    color=colours[method.removesuffix(" (paper)")],
                    linestyle="--" if rows[0].published else "-",
                    marker=".",
                )
        axes.set_xticks(sorted({row.figures[variant].mean for row in table.rows}))
        axes.set(xlabel=table.columns[variant].title, ylabel=table.columns[name].title)
    handles: list[Any] = list(lines.values())
    figure.legend(handles, list(lines), loc="outside lower center", ncols=5, fontsize="small")
    return figure
