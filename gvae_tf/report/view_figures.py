"""The paper's Figures 3 and 4, for one model or several side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gvae_tf.evaluation.views import ViewAnalysis
from gvae_tf.report.rendering import as_label
from gvae_tf.results import Results

SHOWN_DIMENSIONS = 8
MOST_TICKS = 21

Analyses = Sequence[tuple[str, ViewAnalysis]]


class ViewFigures(NamedTuple):
    success: Figure
    dimensions: Figure
    peaks: Figure


def view_figures(runs: Sequence[Results]) -> ViewFigures | None:
    """For those of `runs` that are healthy and have views; None if there is none."""
    analyses = [(r.about.title, r.by_view) for r in runs if r.by_view and not r.collapsed]
    if not analyses:
        return None
    analyses = [pair for pair in analyses if pair[1].views == analyses[0][1].views]
    return ViewFigures(_success(analyses), _dimensions(analyses), _peaks(analyses))


def _success(analyses: Analyses) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, side in zip(figure.subplots(1, 2, sharey=True), ("probe", "gallery"), strict=True):
        for name, analysis in analyses:
            success = np.array(getattr(analysis, f"success_by_{side}"), float)
            axes.plot(success, marker=".", label=name)
        axes.set(ylabel="1-shot success, %", ylim=(0, 100))
        _label_views(axes, analyses, f"view of the {side} image")
        axes.legend()
    return figure


def _dimensions(analyses: Analyses) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    columns = figure.subplots(2, len(analyses), squeeze=False).T
    highest = max(np.max(analysis.impact[:SHOWN_DIMENSIONS]) for _, analysis in analyses)
    for (precision, impact), (name, analysis) in zip(columns, analyses, strict=True):
        for rank, dimension in enumerate(analysis.dimensions[:SHOWN_DIMENSIONS]):
            precision.plot(analysis.precision[rank], label=str(dimension))
            impact.plot(analysis.impact[rank])
        precision.set(title=name, ylabel="precision (1 / variance)", ylim=(0, None))
        precision.legend(title="dimension", ncols=4, fontsize="x-small", title_fontsize="x-small")
        impact.set(ylabel="generative impact index", ylim=(0, 1.05 * highest))
        for axes in (precision, impact):
            _label_views(axes, analyses, "view")
    return figure


def _peaks(analyses: Analyses) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    peaks, ratios = figure.subplots(1, 2)
    width = 0.8 / len(analyses)
    for number, (name, analysis) in enumerate(analyses):
        places = np.arange(len(analysis.views)) + (number + 0.5) * width - 0.4
        peaks.bar(places, [analysis.peak_views.count(v) for v in analysis.views], width, label=name)
        ranked = sorted(analysis.impact_ratios, reverse=True)
        ratios.plot(range(1, len(ranked) + 1), ranked, marker=".", label=name)
    _label_views(peaks, analyses, "view of the largest impact")
    peaks.set(ylabel="content dimensions")
    ratios.set(xlabel="content dimensions, by falling ratio", ylabel="largest / smallest impact")
    ratios.set_ylim(bottom=1)
    for axis in (peaks.yaxis, ratios.xaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    peaks.legend()
    ratios.legend()
    return figure


def _label_views(axes: Axes, analyses: Analyses, label: str) -> None:
    views = analyses[0][1].views
    ticks = range(0, len(views), -(-len(views) // MOST_TICKS))
    names = [as_label(views[tick]) for tick in ticks]
    upright = sum(map(len, names)) > 40
    axes.set_xticks(ticks, names, rotation=90 * upright, fontsize="small", parse_math=False)
    axes.set_xlabel(label)
