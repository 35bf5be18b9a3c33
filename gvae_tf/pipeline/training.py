"""The second step: from prepared data to checkpoints and model.keras."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from gvae_tf.config import Run
from gvae_tf.config.settings import OWN
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError
from gvae_tf.files import replacing
from gvae_tf.models import GroupModel
from gvae_tf.networks.inventory import named_variables
from gvae_tf.pipeline.preparing import prepare
from gvae_tf.pipeline.recall import splits_of
from gvae_tf.pipeline.splits import Splits
from gvae_tf.training.checkpoints import Checkpoint
from gvae_tf.training.device import Device, choose_device, unused_gpu_note
from gvae_tf.training.history import History
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.run_files import FORMAT_VERSION, Manifest
from gvae_tf.training.stages import check_stages
from gvae_tf.training.stepper import Stepper
from gvae_tf.training.workers import Workers


def train(
    settings: Run, run: RunDirectory, dataset: Dataset | None = None, networks: Sequence[Any] = ()
) -> None:
    """Starts or resumes the run, to the end of its budget. Of several workers, the chief alone
    touches `run`.

    Args:
        dataset: in place of the one that `settings` name.
        networks: the encoder and the decoder, where `settings` call any the user's own.
    """
    with train_and_hold(settings, run, dataset, networks):
        pass


@contextlib.contextmanager
def train_and_hold(
    settings: Run, run: RunDirectory, dataset: Dataset | None, networks: Sequence[Any]
) -> Iterator[Splits | None]:
    """Trains, and then keeps the run's lock and the other workers for the block. Gives the data
    that it has read, or None in a worker other than the chief."""
    device = choose_device(settings)
    workers = Workers(device.cluster, settings)
    if device.cluster.worker:
        _follow(settings, run, device, workers, *prepare(settings, dataset))
        yield None
        return
    with workers.leading():
        run.check_usable(settings)
        dataset, training = prepare(settings, dataset)
        workers.fingerprint = dataset.fingerprint(training)
        with run.locked():
            # Another process may have begun a run here while the data was loading.
            run.check_usable(settings)
            model, restored = _open(run, settings, dataset, training, networks)
            loop = TrainingLoop(model, settings, run.checkpoints, restored)
            if recovery := run.go_back_to(loop.history.step):
                print(recovery, flush=True)
            run.checkpoints.mend(loop.history.step)
            splits = splits_of(run, dataset, training)
            splits.seen.save(run.seen)
            if not loop.finished:
                run.update_manifest(
                    format_version=FORMAT_VERSION,
                    settings=settings.values(),
                    device=device.description,
                    data_fingerprint=workers.fingerprint,
                    checksums={},
                )
                run.write_flags(settings)
                _announce(settings, model, splits, device, loop.history.step)
                loop.run(training, device, workers, run.logs, splits.choosing)
            run.write_flags(settings.repeating(loop.history.stage_steps))
            if not run.is_intact(run.keras_model):
                with replacing(run.keras_model) as partial:
                    loop.final_model().save(partial)
                run.update_manifest(exported_step=loop.history.step)
                run.seal(run.keras_model)
            yield splits


def _follow(
    settings: Run,
    run: RunDirectory,
    device: Device,
    workers: Workers,
    dataset: Dataset,
    training: GroupedImages,
) -> None:
    def stepper_of(config: dict[str, Any], history: History) -> Stepper:
        model = run.class_of(settings).from_config(config, run.custom_objects)
        return Stepper(model, settings, device, training, history, {})

    workers.fingerprint = dataset.fingerprint(training)
    workers.follow(stepper_of)


def _open(
    run: RunDirectory,
    settings: Run,
    dataset: Dataset,
    training: GroupedImages,
    networks: Sequence[Any],
) -> tuple[GroupModel, Checkpoint | None]:
    if any(run.checkpoints.steps()):
        if not run.read_manifest().is_of(dataset, training):
            raise UserError(
                f"The data is not what {run.path} was trained on: give a new --run_dir, "
                f"with --init_from={run.path} to start from its weights."
            )
        model, restored = run.restore()
        for stored, given in zip(model.networks, networks, strict=False):
            if not isinstance(given, str) and given.built and _layout(given) != _layout(stored):
                raise UserError(f"{run.path} holds a run with other networks: give a new run_dir.")
        return model, restored
    if run.keras_model.exists() or run.newest_export.exists():
        raise run.lost_checkpoints()
    model = new_model(settings, training, run, networks)
    check_stages(model, settings.stages, training)
    for untrained in (*run.checkpoints.files(0), run.seen):
        untrained.unlink(missing_ok=True)
    manifest = Manifest(
        FORMAT_VERSION,
        settings.values(),
        device="",
        data_fingerprint=dataset.fingerprint(training),
        model_config=model.get_config(),
        model_class=type(model).__name__,
        halves_validation=True,
    )
    run.write_manifest(manifest)
    return model, None


def _layout(network: Any) -> dict[str, tuple[int, ...]]:
    return {name: tuple(variable.shape) for name, variable in named_variables(network).items()}


def _announce(settings: Run, model: GroupModel, splits: Splits, device: Device, step: int) -> None:
    training, name = splits.training, model.TITLE if settings.model == OWN else settings.model
    print(
        *splits.dataset.notes,
        *splits.notes,
        *unused_gpu_note(),
        f"Training {name} on {len(training.class_sizes):,} classes "
        f"({len(training.images):,} images) of {settings.dataset}"
        + (f", from step {step:,}" if step else "")
        + f". Device: {device.description}.",
        sep="\n",
        flush=True,
    )
