"""The content codes in two dimensions, coloured by class and by domain."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gvae_tf.evaluation.domains import CodeMap, DomainScores
from gvae_tf.evaluation.views import in_order
from gvae_tf.report.rendering import as_label

COLOURS = 10


def code_map_figure(code_map: CodeMap, scores: DomainScores) -> Figure:
    figure = Figure(figsize=(10, 4.4), layout="constrained")
    panels = (scores.factor, code_map.classes), (scores.domain, code_map.domains)
    for axes, (title, labels) in zip(figure.subplots(1, 2), panels, strict=True):
        names = in_order(np.unique(labels))
        colours = {name: matplotlib.colormaps["tab10"](n % COLOURS) for n, name in enumerate(names)}
        # One scatter in random order, so that no colour covers another.
        axes.scatter(*code_map.points.T, s=7, c=[colours[label] for label in labels])
        axes.set(title=f"By {title}", xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
        dots = [Line2D([], [], color=colour, marker="o", ls="") for colour in colours.values()]
        shown = list(map(as_label, names[:COLOURS]))
        axes.legend(dots[:COLOURS], shown, title=title, loc="upper left", bbox_to_anchor=(1, 1))
    return figure
