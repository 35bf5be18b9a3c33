"""Trains a run to the end of its budget, then scores, reports and exports it."""

import dataclasses
from collections.abc import Callable

from gvae_tf import data
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.groups import GROUPINGS
from gvae_tf.errors import UserError
from gvae_tf.files import replacing
from gvae_tf.models import GroupModel
from gvae_tf.results import Results, read_results
from gvae_tf.serving.versions import add_version, newest_version
from gvae_tf.training.device import Device, choose_device
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import FORMAT_VERSION, Manifest, RunDirectory
from gvae_tf.training.settings import Settings
from gvae_tf.workflows.assess import assess
from gvae_tf.workflows.material import Material, own_material


def train(
    settings: Settings,
    run: RunDirectory,
    record: Callable[[Settings], None] = lambda _: None,
    dataset: Dataset | None = None,
) -> Results:
    """Starts or resumes the run. `record` gets the settings that repeat it: once at the start, and
    again with the steps that were taken. `dataset` replaces the one that `settings` name."""
    run.check_usable(settings)
    device = choose_device()
    dataset = dataset or data.open_dataset(
        settings.dataset, settings.data_dir, **settings.data_options
    )
    material = own_material(dataset, settings)
    training = material.training
    # Refuses a grouping that the data does not allow, before a run directory is made.
    GROUPINGS[settings.grouping](training, settings.group_size, settings.window)

    with run.locked():
        # Another process may have begun a run here while the data was loading.
        run.check_usable(settings)
        model = _open(run, settings, material, device)
        loop = TrainingLoop(model, settings, device, run.checkpoints)
        history = loop.history
        if not loop.finished:
            run.update_manifest(settings=settings, device=device.description)
            record(settings)
            print(
                *dataset.notes,
                f"Training {settings.model} on {len(training.class_sizes):,} classes "
                f"({len(training.images):,} images) of {settings.dataset}"
                + (f", from step {history.step:,}" if history.step else "")
                + f". Device: {device.description}.",
                sep="\n",
                flush=True,
            )
            loop.run(training, run.logs, material.validation if settings.keep == "best" else None)
        record(dataclasses.replace(settings, steps=history.step, minutes=None))

        loop.use_best()
        _export(model, history.step, run)
        if run.report.exists() and run.metrics.exists():
            results = read_results(run.metrics)
            if results.steps == history.step:
                print(f"The run is finished, at step {history.step:,}. A larger budget goes on.")
                return results
        print("Scoring and drawing the report.", flush=True)
        return assess(model, run.read_manifest(), history, material, run)


def _export(model: GroupModel, step: int, run: RunDirectory) -> None:
    current = run.read_manifest().exported_step == step
    if not (current and run.keras_model.exists()):
        with replacing(run.keras_model) as partial:
            model.save(partial)
    if not (current and newest_version(run.saved_model)):
        add_version(model, run.saved_model)
    run.update_manifest(exported_step=step)


def _open(run: RunDirectory, settings: Settings, material: Material, device: Device) -> GroupModel:
    fingerprint = material.dataset.fingerprint(material.training)
    if (run.checkpoints / "checkpoint").exists():
        if run.read_manifest().data_fingerprint != fingerprint:
            raise UserError(
                f"The data is not what {run.path} was trained on: give a new --run_dir, "
                f"with --init_from={run.path} to start from its weights."
            )
        return run.rebuild_model()
    if run.keras_model.exists():
        raise UserError(
            f"{run.path} has lost its checkpoints and cannot go on: give a new --run_dir."
        )
    model = new_model(settings, material.training)
    config = model.get_config()
    run.write_manifest(Manifest(FORMAT_VERSION, settings, device.description, fingerprint, config))
    return model
