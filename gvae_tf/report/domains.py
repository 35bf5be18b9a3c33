"""The scores across domains as columns of a table, and the content codes as a map."""

from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gvae_tf.evaluation.domains import CodeScores, DomainScores
from gvae_tf.evaluation.probes import macro_by_domain
from gvae_tf.evaluation.views import in_order
from gvae_tf.report.rendering import as_label

COLOURS = 10
MOST_CELLS = 4  # More pairs of domain and class are shown by their means.
PARITY, CHANGE = "adjusted parity", "change detection"
OUTER_MEAN = "NestedVAE's outer mean"


def f1_measures(f1: dict[str, dict[str, float]], study: DomainScores) -> dict[str, float]:
    cells = {f"{domain} {name} F1": f1[domain][name] for domain in f1 for name in f1[domain]}
    if len(cells) <= MOST_CELLS:
        return cells
    means = macro_by_domain(f1)
    where = "" if len(means) == 1 else ", {}"
    return {f"{study.factor} F1{where.format(domain)}": mean for domain, mean in means.items()}


def domain_title(study: DomainScores) -> str:
    return f"{study.domain} F1"


def measures(scores: CodeScores, study: DomainScores) -> dict[str, float]:
    """By title."""
    return {
        **f1_measures(scores.f1, study),
        **({} if scores.adjusted_parity is None else {PARITY: scores.adjusted_parity}),
        domain_title(study): scores.domain_f1,
        CHANGE: scores.change_detection,
    }


def code_map_figure(code_map: Mapping[str, Any], scores: DomainScores) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = (scores.factor, code_map["classes"]), (scores.domain, code_map["domains"])
    for axes, (title, labels) in zip(figure.subplots(1, 2), panels, strict=True):
        names = in_order(np.unique(labels))
        colours = {name: matplotlib.colormaps["tab10"](n % COLOURS) for n, name in enumerate(names)}
        # One scatter in random order, so that no colour covers another.
        axes.scatter(*code_map["points"].T, s=7, c=[colours[label] for label in labels])
        axes.set(title=f"By {title}", xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
        dots = [Line2D([], [], color=colour, marker="o", ls="") for colour in colours.values()]
        shown = list(map(as_label, names[:COLOURS]))
        axes.legend(dots[:COLOURS], shown, title=title, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
