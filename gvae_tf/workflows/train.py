"""Trains a run to the end of its budget, then scores, reports and exports it."""

import dataclasses
from collections.abc import Callable

from gvae_tf import data
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.format_1 import is_data_of
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.groups import GROUPINGS
from gvae_tf.errors import UserError
from gvae_tf.files import replacing
from gvae_tf.models import GroupModel
from gvae_tf.results import Results, read_results
from gvae_tf.serving.versions import newest_version
from gvae_tf.training import orders
from gvae_tf.training.checkpoints import files_of, saved_steps
from gvae_tf.training.device import Device, choose_device, unused_gpu_note
from gvae_tf.training.history import History
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import FORMAT_VERSION, Manifest, RunDirectory
from gvae_tf.training.settings import Settings
from gvae_tf.workflows.assess import assess
from gvae_tf.workflows.assist import Start, assist, call_workers
from gvae_tf.workflows.export import export
from gvae_tf.workflows.material import Material, training_data
from gvae_tf.workflows.recall import material_of
from gvae_tf.workflows.usable import refuse_collapsed


def train(
    settings: Settings,
    run: RunDirectory,
    record: Callable[[Settings], None] = lambda _: None,
    dataset: Dataset | None = None,
) -> Results | None:
    """Starts or resumes the run. `record` gets the settings that repeat it: once at the start, and
    again with the steps that were taken. `dataset` replaces the one that `settings` name.

    Of several workers, the chief alone touches `run` and has results.

    Raises:
        CollapsedError: once the report is written, in place of the export.
    """
    device = choose_device(settings)
    if device.cluster.worker:
        dataset, training = _data(settings, dataset)
        assist(settings, training, dataset, device)
        return None
    with orders.leading(device.cluster):
        run.check_usable(settings)
        dataset, training = _data(settings, dataset)
        with run.locked():
            # Another process may have begun a run here while the data was loading.
            run.check_usable(settings)
            model = _open(run, settings, training, dataset, device)
            loop = TrainingLoop(model, settings, device, run.checkpoints)
            if recovery := run.go_back_to(loop.history.step):
                print(recovery, flush=True)
            loop.mend_checkpoints()
            material = material_of(run, dataset, training)
            material.seen.save(run.seen)
            if not loop.finished:
                run.update_manifest(settings=settings, device=device.description, checksums={})
                record(settings)
                call_workers(device.cluster, Start(run.read_manifest(), loop.history.step))
                _announce(settings, material, device, loop.history.step)
                loop.run(training, run.logs, material.choosing)
            record(dataclasses.replace(settings, steps=loop.history.step, minutes=None))
            loop.use_best()
            return _finish(model, loop.history, material, run)


def _data(settings: Settings, dataset: Dataset | None) -> tuple[Dataset, GroupedImages]:
    """Refuses what the data does not allow, before a run directory is made."""
    dataset = dataset or data.open_dataset(
        settings.dataset, settings.data_dir, **settings.data_options
    )
    training = training_data(dataset, settings)
    GROUPINGS[settings.grouping](training, settings.group_size, settings.window)
    if not settings.refit:
        dataset.check_has(dataset.scored_split(settings.eval_split))
    return dataset, training


def _announce(settings: Settings, material: Material, device: Device, step: int) -> None:
    training = material.training
    print(
        *material.dataset.notes,
        *material.notes,
        *unused_gpu_note(),
        f"Training {settings.model} on {len(training.class_sizes):,} classes "
        f"({len(training.images):,} images) of {settings.dataset}"
        + (f", from step {step:,}" if step else "")
        + f". Device: {device.description}.",
        sep="\n",
        flush=True,
    )


def _finish(model: GroupModel, history: History, material: Material, run: RunDirectory) -> Results:
    """Makes whatever is missing or damaged of the files that follow from the weights."""
    saved = run.is_intact(run.keras_model)
    if not saved:
        with replacing(run.keras_model) as partial:
            model.save(partial)
        run.update_manifest(exported_step=history.step)
        run.seal(run.keras_model)
    scored = run.is_intact(run.metrics, run.report, run.reference_codes)
    if not scored:
        print("Scoring and drawing the report.", flush=True)
        assess(model, run.read_manifest(), history, material, run)
    results = read_results(run.metrics)
    refuse_collapsed(results, run)

    # After the scores, which go on the model card.
    version = run.saved_model / str(newest_version(run.saved_model))
    if run.is_damaged(version):
        print(f"{version} is damaged, and has moved to {run.set_aside(version)}.", flush=True)
    if not run.is_intact(version):
        run.seal(export(run, model, history, run.saved_model))
    elif saved and scored:
        print(f"The run is finished, at step {history.step:,}. A larger budget goes on.")
    return results


def _open(
    run: RunDirectory, settings: Settings, training: GroupedImages, dataset: Dataset, device: Device
) -> GroupModel:
    if any(saved_steps(run.checkpoints)):
        if not is_data_of(run.read_manifest().data_fingerprint, dataset, training):
            raise UserError(
                f"The data is not what {run.path} was trained on: give a new --run_dir, "
                f"with --init_from={run.path} to start from its weights."
            )
        return run.rebuild_model()
    if run.keras_model.exists() or newest_version(run.saved_model):
        raise run.lost_checkpoints()
    model = new_model(settings, training)
    for untrained in (*files_of(run.checkpoints, 0), run.seen):
        untrained.unlink(missing_ok=True)
    about = settings, device.description, dataset.fingerprint(training), model.get_config()
    run.write_manifest(Manifest(FORMAT_VERSION, *about, halves_validation=True))
    return model
