"""Begins a run, and writes each of its stages as StableHLO with its data and its learning rates.

    python -m benchmarks.stablehlo.write JOB.json RUN FLAGS_OF_LAUNCH_TRAIN

The run needs a budget in --steps and --keep=last, and can have no trunk.
"""

import sys
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.stablehlo.job import Job, StageJob
from launch.startup import import_tensorflow

if TYPE_CHECKING:
    from gvae_tf.models import GroupModel
    from gvae_tf.training.lessons import Lesson
    from gvae_tf.training.stepper import Stepper


def main(path: str, run_dir: str, *flags: str) -> None:
    from gvae_tf.pipeline import prepare
    from gvae_tf.pipeline.planning import Plan
    from gvae_tf.pipeline.training import begin
    from gvae_tf.training.device import GPU_STEPS_A_CALL, choose_device
    from gvae_tf.training.lessons import Lessons
    from gvae_tf.training.loop import TrainingLoop
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.training.schedule import learning_rate, stage_spent
    from gvae_tf.training.stepper import Stepper
    from launch.command import parse
    from launch.train_flags import train_flags

    on_gpu = "--compiler=xla", "--precision=mixed_bfloat16", f"--steps_a_call={GPU_STEPS_A_CALL}"
    settings, run = parse(train_flags(), [*on_gpu, *flags]).settings(), RunDirectory(run_dir)
    if not settings.training.steps or settings.chooses_on_validation or run.path.exists():
        sys.exit("Give a new RUN, and --steps, --keep=last and --trunk=none.")
    device = choose_device(settings)
    plan = Plan(settings, run, device)
    dataset, training = prepare(plan.settings)
    with run.locked():
        model, settings = begin(run, plan, dataset, training, ()), plan.settings
        history = TrainingLoop(model, settings, run.checkpoints, None).history
    job, lessons, stages = Job(path), Lessons(model, settings, training), []
    for number, stage in enumerate(settings.stages):
        lesson, rates = lessons.of(stage, number), []
        stepper = Stepper(lesson, device, settings.training.seed, history.step, {})
        while stage_spent(settings, history) < 1:
            rates.append(learning_rate(settings, history))
            history.step += 1
        history.stage_ends.append(history.mark)
        stages.append(_written(job, model, lesson, stepper, rates))
    job.write(stages)


def _written(
    job: Job, model: GroupModel, lesson: Lesson, stepper: Stepper, rates: list[float]
) -> StageJob:
    from gvae_tf.networks.inventory import named_variables

    if not (steps := stepper.compiled_steps):
        sys.exit("The data is too large to stay on a device.")
    arguments = stepper.arguments([])
    traced = steps.get_concrete_function(*arguments)
    known = *traced.variables, *(one.value for one in stepper.model.optimizer.variables)
    by_handle = {variable.handle.ref(): variable for variable in known}
    places = {handle.ref(): place for place, handle in enumerate(traced.captured_inputs)}
    copies, own = named_variables(stepper.model), named_variables(model)
    names = {id(variable): name for name, variable in own.items()}
    weights = {
        names[id(variable)]: places[handle]
        for name, variable in named_variables(lesson.coder.model).items()
        if id(variable) in names and (handle := copies[name].handle.ref()) in places
    }
    # JAX has no such operation, and converting to the same type does as little.
    module = steps.experimental_get_compiler_ir(*arguments)(stage="stablehlo")
    module = module.replace("mhlo.copy", "stablehlo.convert")
    return StageJob(
        module=job.put(np.frombuffer(module.encode(), np.uint8)),
        variables=[job.put(np.asarray(by_handle.get(one, one.deref()))) for one in places],
        weights=weights,
        sums=places[stepper.sums.handle.ref()],
        terms=stepper.names,
        rates=job.put(np.array(rates, np.float32)),
        steps_a_call=len(arguments[-1]),
        images_a_step=lesson.stage.images_a_step,
    )


if __name__ == "__main__":
    import_tensorflow()
    main(*sys.argv[1:])
