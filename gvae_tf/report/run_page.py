"""A run's report.html."""

from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import NDArray

from gvae_tf.evaluation.pictures import MIXES
from gvae_tf.evaluation.poses import AMOUNTS
from gvae_tf.evaluation.scores import MEASURES
from gvae_tf.report.curves import computed_terms, training_curves
from gvae_tf.report.domains import code_map_figure
from gvae_tf.report.factors import disentanglement_rows, readable_rows
from gvae_tf.report.recognition import sections
from gvae_tf.report.rendering import render
from gvae_tf.report.summary import score_rows
from gvae_tf.report.swaps import settable, swap_rows, swap_verdict, swap_warning
from gvae_tf.report.verdict import collapse_advice, scored_classes, verdict
from gvae_tf.report.view_figures import view_figures
from gvae_tf.results import Results
from gvae_tf.training.history import History


def run_page(
    results: Results,
    rivals: Sequence[Results],
    pictures: Mapping[str, NDArray[Any]],
    history: History,
    flags: Mapping[str, Any],
) -> str:
    """Shows whichever results and `pictures` there are."""
    terms = computed_terms(history, results.about.terms)
    factors = None if results.collapsed else results.factor_scores
    return render(
        "run.html",
        results=results,
        rows=score_rows(results, rivals),
        measures=[one for one in MEASURES if one.title and results.of(one) is not None],
        advice=collapse_advice(results),
        verdict=verdict(results),
        recognition=sections(results),
        swap_rows=swap_rows(results),
        swap_verdict=swap_verdict(results),
        swap_warning=swap_warning(results),
        settable=settable(results),
        factor_tables=factors and (readable_rows(factors), disentanglement_rows(factors)),
        scored_classes=scored_classes(results),
        code_map=results.domains and code_map_figure(pictures, results.domains),
        pictures=pictures,
        mixes=MIXES,
        traversal=AMOUNTS,
        views=None if results.collapsed else view_figures([results, *rivals]),
        curves=training_curves(history, terms),
        terms=terms,
        stages=history.stage_steps,
        flags=flags,
    )
