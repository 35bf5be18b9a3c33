"""The training curves."""

import math

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gvae_tf.training.history import History

# The title and the unit of each term.
TERMS = {
    "reconstruction": ("Reconstruction (minus log-likelihood)", "nats a group"),
    "content_kl": ("Content KL", "nats a group"),
    "transformation_kl": ("Transformation KL", "nats a group"),
    "latent_kl": ("Outer KL", "nats a group"),
    "nested_error": ("Error in predicting the partner's outer mean", "squared error a group"),
    "latent_spread": ("Spread of the outer means", "s.d."),
    "covariance": ("Covariance's distance from the identity", "squared, times the group's size"),
    "mmd": ("Distance from the prior (MMD)", "squared, times the group's size"),
    "contrast": ("Contrast between classes", "nats a group"),
    "altered_contrast": ("Contrast in the altered batch", "nats a group"),
    "class_spread": ("Spread within classes, over that between", "times the group's size"),
    "leak": ("Leak of the class into the transformation", "times the group's size"),
}


def computed_terms(history: History) -> list[str]:
    """A term that is switched off is logged as 0, which a curve would pass off as perfect."""
    return [term for term in TERMS if any(point.terms.get(term) for point in history.points)]


def training_curves(history: History, terms: list[str]) -> Figure:
    points = history.points
    rows = math.ceil((len(terms) + 1 + bool(history.validations)) / 2)
    figure = Figure(figsize=(10, 2.6 * rows), layout="constrained")
    steps = [point.step for point in points]
    for place, term in enumerate(terms, start=1):
        title, unit = TERMS[term]
        axes = figure.add_subplot(rows, 2, place, title=title, xlabel="step", ylabel=unit)
        axes.plot(steps, [point.terms[term] for point in points], marker=".")
    axes = figure.add_subplot(rows, 2, len(terms) + 1)
    for code in points[0].effective_dims.by_code() if points else ():
        counts = [getattr(point.effective_dims, code) for point in points]
        axes.plot(steps, counts, marker=".", label=code)
        axes.legend()
    axes.set(title="Effective dimensions", xlabel="step", ylabel="dimensions", ylim=(0, None))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    if looks := history.validations:
        axes = figure.add_subplot(rows, 2, len(terms) + 2, title="1-shot on validation classes")
        means, stds = zip(*((look.one_shot.mean, look.one_shot.std) for look in looks), strict=True)
        axes.errorbar([look.step for look in looks], means, stds, marker=".")
        axes.axvline(history.kept_step or 0, color="grey", linestyle=":", label="kept")
        axes.set(xlabel="step", ylabel="% correct")
        axes.legend()
    return figure
