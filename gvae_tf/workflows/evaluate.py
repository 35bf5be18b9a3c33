"""Scores and reports a run again, on its own data or on other data."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gvae_tf import data
from gvae_tf.errors import UserError
from gvae_tf.models import GroupModel
from gvae_tf.results import Results, read_results
from gvae_tf.training.new_model import check_fits
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.settings import Settings
from gvae_tf.workflows.assess import assess
from gvae_tf.workflows.material import Material, other_material, other_split
from gvae_tf.workflows.recall import material_of, own_training, seen_by
from gvae_tf.workflows.usable import refuse_collapsed, trained_model, usable_model


def evaluate(
    run_dir: str | Path,
    output_dir: str | Path | None = None,
    dataset: str | None = None,
    data_dir: str | None = None,
    eval_split: str | None = None,
    compare_with: Sequence[str | Path] = (),
    new_subjects: bool = False,
    **data_options: Any,
) -> Results:
    """Writes metrics.json and report.html for the run's model.

    What is not given is the run's own. Other data or another split needs an `output_dir`, so that
    the run's own scores stay. `compare_with` are scored runs to show beside this one. Under
    `new_subjects`, no class counts as seen for its name alone.
    """
    run = RunDirectory(run_dir)
    output = RunDirectory(output_dir or run_dir)
    manifest = run.read_manifest()
    settings = manifest.settings
    name, split = dataset or settings.dataset, eval_split or settings.eval_split
    in_place = output.path.resolve() == run.path.resolve()
    if not in_place and output.manifest.exists():
        raise UserError(f"{output.path} holds another run: give a new --output_dir.")
    if in_place and (name, split) != (settings.dataset, settings.eval_split):
        raise UserError(
            "Other data or another split would replace the run's scores: give --output_dir."
        )

    with run.locked() if in_place else contextlib.nullcontext():
        # In place, a collapsed run gets its report again.
        model, history = trained_model(run) if in_place else usable_model(run)
        source = data_dir or (settings.data_dir if name == settings.dataset else None)
        opened = data.open_dataset(name, source, **_options(name, settings, model, data_options))
        training = own_training(opened, manifest)
        if in_place and training is None:
            raise UserError(f"The data is not what {run.path} was trained on: give --output_dir.")
        first_split = training or opened.read(opened.splits[:1])
        check_fits(model, first_split, run)
        if training is None:
            seen = seen_by(run).without_names() if new_subjects else seen_by(run)
            pooled = not (eval_split or opened.is_built_in or opened.factors)
            material = other_material(opened, "all" if pooled else split, seen, first_split)
        else:
            material = material_of(run, opened, training, new_subjects)
            if in_place and not new_subjects:
                material.seen.save(run.seen)
            if split != settings.eval_split:
                material = other_split(material, settings, split)
        rivals = [_rival(RunDirectory(path), material) for path in compare_with]
        results = assess(model, manifest, history, material, output, rivals)
    refuse_collapsed(results, output)
    return results


def _options(
    dataset: str, settings: Settings, model: GroupModel, given: dict[str, Any]
) -> dict[str, Any]:
    options = dict(settings.data_options if dataset == settings.dataset else {})
    if dataset in data.OWN_DATA and not model.takes_vectors:
        height, width, channels = model.image_shape
        options.update(image_size=f"{width}x{height}", channels=channels)
    options.update((name, value) for name, value in given.items() if value is not None)
    return {name: value for name, value in options.items() if name in data.OPTIONS.get(dataset, ())}


def _rival(run: RunDirectory, material: Material) -> Results:
    results, dataset, split = read_results(run.metrics), material.dataset, material.split
    if (results.dataset, results.split) != (dataset.name, split):
        raise UserError(
            f"{run.path} was scored on the {results.split} split of {results.dataset}: "
            f"compare with a run on the {split} split of {dataset.name}."
        )
    for name, value in results.data_options.items():
        if value != dataset.options[name]:
            raise UserError(
                f"{run.path} has --{name}={value}: compare with a run on the same data, "
                f"--{name}={dataset.options[name]}."
            )
    if results.scored_fingerprint not in (None, material.scored.fingerprint):
        raise UserError(f"{run.path} was scored on other images: compare with a run on these.")
    return results
