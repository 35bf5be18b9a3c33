"""A run's report.html."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.evaluation.pictures import MIXES, TRAVERSAL_STDDEVS, Pictures
from gvae_tf.report.curves import training_curves
from gvae_tf.report.mosaic import mosaic
from gvae_tf.report.rendering import render
from gvae_tf.report.summary import few_shot_rows
from gvae_tf.report.view_figures import view_figures
from gvae_tf.results import Results
from gvae_tf.training.history import History
from gvae_tf.training.settings import Settings


def run_page(
    results: Results,
    rivals: Sequence[Results],
    pictures: Pictures,
    history: History,
    settings: Settings,
) -> str:
    return render(
        "run.html",
        results=results,
        rows=few_shot_rows(results, rivals),
        pictures={name: mosaic(grid) for name, grid in vars(pictures).items()},
        mixes=MIXES,
        traversal=TRAVERSAL_STDDEVS,
        views=None if results.collapsed else view_figures([results, *rivals]),
        curves=training_curves(history),
        settings=dataclasses.asdict(settings),
    )
