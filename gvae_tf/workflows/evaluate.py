"""Scores and reports a run again, on its own data or on other data."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from gvae_tf import data
from gvae_tf.data.builder import GroupedBuilder
from gvae_tf.data.loading import read, training_splits
from gvae_tf.errors import UserError
from gvae_tf.results import Results, read_results
from gvae_tf.training.new_model import check_fits
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.workflows.assess import Material, assess
from gvae_tf.workflows.training_data import training_data


def evaluate(
    run_dir: str | Path,
    output_dir: str | Path | None = None,
    dataset: str | None = None,
    data_dir: str | None = None,
    eval_split: str | None = None,
    compare_with: Sequence[str | Path] = (),
) -> Results:
    """Writes metrics.json and report.html for the run's latest checkpoint.

    What is not given is the run's own. Other data or another split needs an `output_dir`, so that
    the run's own scores stay. `compare_with` are scored runs to show beside this one.
    """
    run = RunDirectory(run_dir)
    output = RunDirectory(output_dir or run_dir)
    manifest = run.read_manifest()
    settings = manifest.settings
    dataset, split = dataset or settings.dataset, eval_split or settings.eval_split
    in_place = output.path.resolve() == run.path.resolve()
    if not in_place and output.manifest.exists():
        raise UserError(f"{output.path} holds another run: give a new --output_dir.")
    if in_place and (dataset, split) != (settings.dataset, settings.eval_split):
        raise UserError(
            "Other data or another split would replace the run's scores: give --output_dir."
        )
    own_data = dataset == settings.dataset
    if own_data:
        builder = data.prepared(dataset, data_dir or settings.data_dir, **settings.data_options)
    else:
        builder = data.prepared(dataset, data_dir)
    rivals = [_rival(RunDirectory(path), builder, split) for path in compare_with]
    if own_data and split in training_splits(builder, settings.eval_split):
        raise UserError(
            f"{run.path} trained on the {split} classes: score it with --eval_split=test."
        )
    training = training_data(builder, settings) if own_data else read(builder, ["train"])
    if in_place and training.fingerprint != manifest.data_fingerprint:
        raise UserError(f"The data is not what {run.path} was trained on: give --output_dir.")

    with run.locked() if in_place else contextlib.nullcontext():
        model, history = run.load_model()
        check_fits(model, training, run)
        material = Material(builder, split, training, read(builder, [split]))
        return assess(model, manifest, history, material, output, rivals)


def _rival(run: RunDirectory, builder: GroupedBuilder, split: str) -> Results:
    results, dataset = read_results(run.metrics), builder.name
    if (results.dataset, results.split) != (dataset, split):
        raise UserError(
            f"{run.path} was scored on the {results.split} split of {results.dataset}: "
            f"compare with a run on the {split} split of {dataset}."
        )
    for name, value in results.data_options.items():
        if value != builder.options[name]:
            raise UserError(
                f"{run.path} has --{name}={value}: compare with a run on the same data, "
                f"--{name}={builder.options[name]}."
            )
    return results
