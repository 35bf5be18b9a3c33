"""The second step: from prepared data to checkpoints and model.keras."""

import contextlib
import functools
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
from gvae_tf.networks.resnet import ResNetStart
from gvae_tf.pipeline.planning import Plan
from gvae_tf.pipeline.preparing import Given, prepare
from gvae_tf.pipeline.recall import splits_of
from gvae_tf.pipeline.splits import Splits, has_validation
from gvae_tf.training import plans
from gvae_tf.training.checkpoints import Checkpoint
from gvae_tf.training.device import Device, check_shared_evenly, choose_device, unused_gpu_note
from gvae_tf.training.history import History
from gvae_tf.training.lessons import Lessons
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.run_files import FORMAT_VERSION, Manifest
from gvae_tf.training.schedule import is_finished
from gvae_tf.training.stages import check_stages
from gvae_tf.training.stepper import Stepper
from gvae_tf.training.trunk.lessons import TrunkLessons
from gvae_tf.training.trunk.untuned import load_untuned, save_untuned
from gvae_tf.training.workers import Workers


def train(
    settings: Run, run: RunDirectory, dataset: Given = None, networks: Sequence[Any] = ()
) -> None:
    """Starts or resumes the run, to the end of its budget. Of several workers, the chief alone
    touches `run`.

    Args:
        dataset: in place of the one that `settings` name; or a function from the data's options.
        networks: the encoder and the decoder, where `settings` call any the user's own.
    """
    with train_and_hold(settings, run, dataset, networks):
        pass


@contextlib.contextmanager
def train_and_hold(
    settings: Run, run: RunDirectory, dataset: Given, networks: Sequence[Any]
) -> Iterator[Splits | None]:
    """Trains, and then keeps the run's lock and the other workers for the block. Gives the data
    that it has read, or None in a worker other than the chief."""
    device = choose_device(settings)
    workers = Workers(device.cluster, settings)
    if device.cluster.worker:
        _follow(run, device, workers, *prepare(settings, dataset))
        yield None
        return
    with workers.leading():
        run.check_usable(settings)
        plan = None if any(run.checkpoints.steps()) else Plan(settings, run, device)
        settings = plan.settings if plan else run.continued(settings)
        dataset, training = prepare(settings, dataset)
        workers.fingerprint = dataset.fingerprint(training)
        with run.locked():
            if plan and any(run.checkpoints.steps()):
                raise UserError(f"Another process has begun a run in {run.path}: run this again.")
            if plan:
                model, restored = begin(run, plan, dataset, training, networks), None
                settings = plan.settings
            else:
                model, restored = _resume(run, dataset, training, networks)
                settings = _with_more_stages(settings, run, restored.history)
            check_shared_evenly(settings, device.cluster)
            revise = functools.partial(_after_head, run)
            loop = TrainingLoop(model, settings, run.checkpoints, restored, revise)
            if recovery := run.go_back_to(loop.history.step):
                print(recovery, flush=True)
            run.checkpoints.mend(loop.history.step)
            splits = splits_of(run, dataset, training)
            splits.seen.save(run.seen)
            if not loop.finished:
                run.update_manifest(
                    format_version=FORMAT_VERSION,
                    settings=loop.settings.values(),
                    device=device.description,
                    data_fingerprint=workers.fingerprint,
                    checksums={},
                )
                run.write_flags(loop.settings)
                _announce(run, model, splits, device, loop.history.step)
                loop.run(_lessons(run, model, settings, splits, device), device, workers, run.logs)
            run.write_flags(loop.settings.repeating(loop.history.stage_steps))
            if not run.is_intact(run.keras_model):
                with replacing(run.keras_model) as partial:
                    loop.final_model().save(partial)
                run.update_manifest(exported_step=loop.history.step)
                run.seal(run.keras_model)
            yield splits


def _follow(
    run: RunDirectory, device: Device, workers: Workers, dataset: Dataset, training: GroupedImages
) -> None:
    def stepper_of(config: dict[str, Any], settings: Run, history: History) -> Stepper:
        model = run.class_of(settings).from_config(config, run.custom_objects)
        # The chief sends all weights, so a follower needs no hub.
        lessons = Lessons(model, settings, training, perceiver=lambda _: ResNetStart())
        lesson = lessons.of(settings.stages[history.stage], history.stage)
        return Stepper(lesson, device, settings.training.seed, history.step, {})

    workers.fingerprint = dataset.fingerprint(training)
    workers.follow(stepper_of)


def begin(
    run: RunDirectory,
    plan: Plan,
    dataset: Dataset,
    training: GroupedImages,
    networks: Sequence[Any],
) -> GroupModel:
    """Completes the plan, and writes the files of a run that has taken no step."""
    if run.keras_model.exists() or run.newest_export.exists():
        raise run.lost_checkpoints()
    plan.complete(training, has_validation(dataset, plan.settings))
    model = new_model(plan.settings, training, run, networks)
    check_stages(model, plan.settings.stages, training)
    for untrained in (*run.checkpoints.files(0), run.seen):
        untrained.unlink(missing_ok=True)
    manifest = Manifest(
        FORMAT_VERSION,
        plan.settings.values(),
        device="",
        data_fingerprint=dataset.fingerprint(training),
        model_config=model.get_config(),
        model_class=type(model).__name__,
        halves_validation=True,
        planned=plan.planned,
        trunk_note=plan.note,
    )
    run.write_manifest(manifest)
    if plan.settings.pretrained.is_used:
        source = plan.settings.training.init_from
        trunk = load_untuned(run.with_path(source).untuned_trunk) if source else model.encoder.trunk
        save_untuned(trunk, run.untuned_trunk)
    return model


def _resume(
    run: RunDirectory, dataset: Dataset, training: GroupedImages, networks: Sequence[Any]
) -> tuple[GroupModel, Checkpoint]:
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


def _with_more_stages(settings: Run, run: RunDirectory, history: History) -> Run:
    earlier = run.read_settings()
    budgets = {(one.training.steps, one.training.minutes) for one in (settings, earlier)}
    is_over = "stages" in run.read_manifest().planned and is_finished(earlier, history)
    return plans.extended(settings, history) if is_over and len(budgets) > 1 else settings


def _after_head(run: RunDirectory, settings: Run, history: History) -> Run:
    if "stages" not in run.read_manifest().planned:
        return settings
    revised = plans.after_head(settings, history)
    if revised.conflicts(run.read_settings()):
        run.update_manifest(settings=revised.values())
        run.write_flags(revised)
    return revised


def _lessons(
    run: RunDirectory, model: GroupModel, settings: Run, splits: Splits, device: Device
) -> Lessons:
    common = model, settings, splits.training, splits.choosing
    if not settings.pretrained.is_used:
        return Lessons(*common)
    return TrunkLessons(*common, device, load_untuned(run.untuned_trunk))


def _layout(network: Any) -> dict[str, tuple[int, ...]]:
    return {name: tuple(variable.shape) for name, variable in named_variables(network).items()}


def _announce(
    run: RunDirectory, model: GroupModel, splits: Splits, device: Device, step: int
) -> None:
    settings, training = run.read_settings(), splits.training
    name = model.TITLE if settings.model == OWN else settings.model
    print(
        *splits.dataset.notes,
        *splits.notes,
        *unused_gpu_note(),
        f"Training {name} on {len(training.class_sizes):,} classes "
        f"({len(training.images):,} images) of {settings.dataset}"
        + (f", from step {step:,}" if step else "")
        + f". Device: {device.description}.",
        *run.choices(),
        sep="\n",
        flush=True,
    )
