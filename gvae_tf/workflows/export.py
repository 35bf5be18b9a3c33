"""Exports a run's model, with a card that says where it comes from."""

import dataclasses
from pathlib import Path
from typing import Any

from gvae_tf.models import GroupModel
from gvae_tf.results import read_results
from gvae_tf.serving import add_version
from gvae_tf.serving.model_card import Origin
from gvae_tf.training.history import History
from gvae_tf.training.run_directory import RunDirectory

# An export travels, and these would tell of the user's own disk.
PATHS = ("data_dir", "init_from")
SCORES = (
    "dataset",
    "split",
    "classes",
    "images",
    "collapsed",
    "few_shot",
    "baselines",
    "leak",
    "swap_error",
    "domains",
)


def export(run: RunDirectory, model: GroupModel, history: History, base: Path) -> Path:
    """`model` and `history` are the run's."""
    manifest = run.read_manifest()
    flags = dataclasses.asdict(manifest.settings)
    flags = {name: flags[name] for name in flags if flags[name] is not None and name not in PATHS}
    origin = Origin(manifest.data_fingerprint, history.model_step, flags, _scores(run))
    return add_version(model, base, origin)


def _scores(run: RunDirectory) -> dict[str, Any] | None:
    if not run.is_intact(run.metrics):
        return None
    scores = dataclasses.asdict(read_results(run.metrics))
    return {name: scores[name] for name in SCORES}
