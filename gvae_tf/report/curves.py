"""The training curves."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gvae_tf.training.history import History

TITLES = {
    "reconstruction": "Reconstruction (minus log-likelihood)",
    "content_kl": "Content KL",
    "transformation_kl": "Transformation KL",
}


def training_curves(history: History) -> Figure:
    figure = Figure(figsize=(10, 5.2), layout="constrained")
    *term_axes, dims_axes = figure.subplots(2, 2).flat
    steps = [point.step for point in history.points]
    for axes, (term, title) in zip(term_axes, TITLES.items(), strict=True):
        axes.plot(steps, [point.terms[term] for point in history.points], marker=".")
        axes.set(title=title, xlabel="step", ylabel="nats a group")
    for code in ("content", "transformation"):
        counts = [getattr(point.effective_dims, code) for point in history.points]
        dims_axes.plot(steps, counts, marker=".", label=code)
    dims_axes.set(title="Effective dimensions", xlabel="step", ylabel="dimensions", ylim=(0, None))
    dims_axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    dims_axes.legend()
    return figure
