"""A run's report.html."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.evaluation.domains import CodeMap
from gvae_tf.evaluation.pictures import MIXES, TRAVERSAL_STDDEVS, Pictures
from gvae_tf.evaluation.redrawings import Redrawings
from gvae_tf.models.contrastive_gvae import SMALLEST_LEAK_CLASS
from gvae_tf.report.code_map import code_map_figure
from gvae_tf.report.curves import computed_terms, training_curves
from gvae_tf.report.mosaic import mosaic
from gvae_tf.report.rendering import render
from gvae_tf.report.summary import score_rows
from gvae_tf.report.verdict import collapse_advice, scored_classes, swap_verdict, verdict
from gvae_tf.report.view_figures import view_figures
from gvae_tf.results import Results
from gvae_tf.training.history import History
from gvae_tf.training.settings import Settings


def run_page(
    results: Results,
    rivals: Sequence[Results],
    pictures: Pictures | Redrawings | None,
    code_map: CodeMap | None,
    history: History,
    settings: Settings,
    trained_sizes: NDArray[Any] | None,
) -> str:
    """`trained_sizes` are those of the training classes, or None if this is other data."""
    terms = computed_terms(history)
    # On a few large classes the term stays near 0, whatever leaks of the others.
    if trained_sizes is not None and np.median(trained_sizes) < SMALLEST_LEAK_CLASS:
        terms = [term for term in terms if term != "leak"]
    return render(
        "run.html",
        results=results,
        rows=score_rows(results, rivals),
        advice=collapse_advice(results),
        verdict=verdict(results),
        swap_verdict=swap_verdict(results),
        scored_classes=scored_classes(results),
        own_data=trained_sizes is not None,
        code_map=code_map and results.domains and code_map_figure(code_map, results.domains),
        pictures=pictures and {name: mosaic(grid) for name, grid in vars(pictures).items()},
        mixes=MIXES,
        traversal=TRAVERSAL_STDDEVS,
        views=None if results.collapsed else view_figures([results, *rivals]),
        curves=training_curves(history, terms),
        terms=terms,
        smallest_leak_class=SMALLEST_LEAK_CLASS,
        settings=dataclasses.asdict(settings),
    )
