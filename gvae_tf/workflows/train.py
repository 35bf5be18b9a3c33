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
from gvae_tf.serving.versions import newest_version
from gvae_tf.training import orders
from gvae_tf.training.device import Device, choose_device, unused_gpu_note
from gvae_tf.training.history import History
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import FORMAT_VERSION, Manifest, RunDirectory
from gvae_tf.training.settings import Settings
from gvae_tf.workflows.assess import assess
from gvae_tf.workflows.assist import Start, assist, call_workers
from gvae_tf.workflows.export import export
from gvae_tf.workflows.material import Material, own_material


def train(
    settings: Settings,
    run: RunDirectory,
    record: Callable[[Settings], None] = lambda _: None,
    dataset: Dataset | None = None,
) -> Results | None:
    """Starts or resumes the run. `record` gets the settings that repeat it: once at the start, and
    again with the steps that were taken. `dataset` replaces the one that `settings` name.

    Of several workers, the chief alone touches `run` and has results.
    """
    device = choose_device(settings)
    if device.cluster.worker:
        assist(settings, _material(settings, dataset), device)
        return None
    with orders.leading(device.cluster):
        run.check_usable(settings)
        material = _material(settings, dataset)
        with run.locked():
            # Another process may have begun a run here while the data was loading.
            run.check_usable(settings)
            model = _open(run, settings, material, device)
            loop = TrainingLoop(model, settings, device, run.checkpoints)
            if not loop.finished:
                run.update_manifest(settings=settings, device=device.description)
                record(settings)
                call_workers(device.cluster, Start(run.read_manifest(), loop.history.step))
                _announce(settings, material, device, loop.history.step)
                validation = material.validation if settings.keep == "best" else None
                loop.run(material.training, run.logs, validation)
            record(dataclasses.replace(settings, steps=loop.history.step, minutes=None))
            loop.use_best()
            return _finish(model, loop.history, material, run)


def _material(settings: Settings, dataset: Dataset | None) -> Material:
    dataset = dataset or data.open_dataset(
        settings.dataset, settings.data_dir, **settings.data_options
    )
    material = own_material(dataset, settings)
    # Refuses a grouping that the data does not allow, before a run directory is made.
    GROUPINGS[settings.grouping](material.training, settings.group_size, settings.window)
    return material


def _announce(settings: Settings, material: Material, device: Device, step: int) -> None:
    training = material.training
    print(
        *material.dataset.notes,
        *unused_gpu_note(),
        f"Training {settings.model} on {len(training.class_sizes):,} classes "
        f"({len(training.images):,} images) of {settings.dataset}"
        + (f", from step {step:,}" if step else "")
        + f". Device: {device.description}.",
        sep="\n",
        flush=True,
    )


def _finish(model: GroupModel, history: History, material: Material, run: RunDirectory) -> Results:
    exported = run.read_manifest().exported_step == history.step
    if not (exported and run.keras_model.exists()):
        with replacing(run.keras_model) as partial:
            model.save(partial)
    results = _results(model, history, material, run)
    # After the scores, which go on the model card.
    if not (exported and newest_version(run.saved_model)):
        export(run, model, history.step, run.saved_model)
    run.update_manifest(exported_step=history.step)
    return results


def _results(model: GroupModel, history: History, material: Material, run: RunDirectory) -> Results:
    if run.report.exists() and run.metrics.exists():
        results = read_results(run.metrics)
        if results.steps == history.step:
            print(f"The run is finished, at step {history.step:,}. A larger budget goes on.")
            return results
    print("Scoring and drawing the report.", flush=True)
    return assess(model, run.read_manifest(), history, material, run)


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
