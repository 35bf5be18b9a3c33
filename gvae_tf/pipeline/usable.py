"""Loads a run's model for use, unless its codes would mean nothing."""

import contextlib

from gvae_tf.errors import CollapsedError, UserError
from gvae_tf.evaluation.health import collapse_of
from gvae_tf.models import GroupModel
from gvae_tf.report.verdict import collapse_advice
from gvae_tf.results import Results, read_results
from gvae_tf.training.history import History
from gvae_tf.training.run_directory import RunDirectory


def usable_model(run: RunDirectory) -> tuple[GroupModel, History]:
    model, history = trained_model(run)
    if why := _collapse(run, model, history):
        raise CollapsedError(
            f"The run in {run.path} collapsed: {why}. Its codes mean nothing: train it for longer, "
            "or anew."
        )
    return model, history


def trained_model(run: RunDirectory) -> tuple[GroupModel, History]:
    model, history = run.load_model()
    if not history.step:
        raise UserError(f"{run.path} has saved only untrained weights: train it first.")
    return model, history


def refuse_collapsed(results: Results, run: RunDirectory) -> None:
    if results.collapsed:
        raise CollapsedError(
            f"The run collapsed: {results.collapsed}. It has no scores and is not exported. "
            f"{collapse_advice(results)} {run.report} shows how it went."
        )


def _collapse(run: RunDirectory, model: GroupModel, history: History) -> str | None:
    with contextlib.suppress(UserError):
        if (results := read_results(run.metrics)).steps == history.step:
            return results.collapsed
    # Weights that are yet to be scored are judged by the training curves, which know no classes.
    points = [point for point in history.points if point.step <= history.model_step]
    return collapse_of(model, points[-1].effective_dims, 1) if points else None
