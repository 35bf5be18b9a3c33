"""The training curves."""

import itertools
import math
from collections.abc import Mapping

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gvae_tf.models import Term
from gvae_tf.training.history import History


def computed_terms(history: History, declared: Mapping[str, Term]) -> dict[str, Term]:
    """A term that is switched off is logged as 0, which a curve would pass off as perfect."""
    return {k: term for k, term in declared.items() if any(p.terms.get(k) for p in history.points)}


def training_curves(history: History, terms: Mapping[str, Term]) -> Figure:
    points = history.points
    rows = math.ceil((len(terms) + 1 + bool(history.validations)) / 2)
    figure = Figure(figsize=(10, 2.6 * rows), layout="constrained")
    steps = [point.step for point in points]
    for place, (name, term) in enumerate(terms.items(), start=1):
        axes = figure.add_subplot(rows, 2, place, title=term.title, xlabel="step", ylabel=term.unit)
        axes.plot(steps, [point.terms.get(name, math.nan) for point in points], marker=".")
    axes = figure.add_subplot(rows, 2, len(terms) + 1)
    for code in dict.fromkeys(code for point in points for code in point.effective_dims.by_code()):
        counts = [getattr(point.effective_dims, code) for point in points]
        axes.plot(steps, counts, marker=".", label=code)
        axes.legend()
    axes.set(title="Effective dimensions", xlabel="step", ylabel="dimensions", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if looks := history.validations:
        axes = figure.add_subplot(rows, 2, len(terms) + 2, title="1-shot on validation classes")
        means, stds = zip(*((look.one_shot.mean, look.one_shot.std) for look in looks), strict=True)
        axes.errorbar([look.step for look in looks], means, stds, marker=".")
        axes.set(xlabel="step", ylabel="% correct")
        if history.kept_step:
            axes.axvline(history.kept_step, color="grey", linestyle=":", label="kept")
            axes.legend()
    for axes, end in itertools.product(figure.axes, history.stage_ends):
        axes.axvline(end.step, color="silver")
    return figure
