"""The fifth step: from checkpoints to a SavedModel, with a card that says where it comes from."""

import dataclasses
import os
from pathlib import Path

from gvae_tf.evaluation.scores import Scores
from gvae_tf.results import read_results
from gvae_tf.serving import add_version, write_litert
from gvae_tf.serving.identifying import ServedGallery
from gvae_tf.serving.model_card import Origin
from gvae_tf.training.run_directory import RunDirectory

SCORES = ["dataset", "split", "poses", *(field.name for field in dataclasses.fields(Scores))]
TOO_DETAILED = ("by_view", "effective_dims")


def export(
    run: RunDirectory, output_dir: str | Path | None = None, gallery: ServedGallery | None = None
) -> Path:
    """Adds the next numbered version to `output_dir`, by default the run's own, and gives it."""
    (model, history), manifest, scores = run.usable_model(), run.read_manifest(), None
    if run.is_intact(run.metrics):
        results = dataclasses.asdict(read_results(run.metrics))
        scores = {name: results[name] for name in SCORES if name not in TOO_DETAILED}
        for rates in filter(None, (results["recognition"], results["known_subjects"])):
            # They hold the names of the user's subjects.
            del rates["worst_classes"], rates["mistakes"]
    values = run.read_settings().values().items()
    # An export travels, and a path would tell of the user's own disk.
    flags = {name: value for name, value in values if not os.path.isabs(str(value))}
    notes = run.choices(history)
    origin = Origin(manifest.data_fingerprint, history.model_step, flags, scores, notes)
    return add_version(model, output_dir or run.saved_model, origin, gallery)


def export_litert(run: RunDirectory, output_dir: str | Path) -> list[Path]:
    return write_litert(run.usable_model()[0], output_dir)


def mend_export(run: RunDirectory) -> bool:
    """Exports unless the run's newest version is of its weights and intact, and says if it did."""
    version = run.newest_export
    if run.is_damaged(version):
        print(f"{version} is damaged, and has moved to {run.set_aside(version)}.", flush=True)
    if is_needed := not run.is_intact(version):
        run.seal(export(run))
    return is_needed
