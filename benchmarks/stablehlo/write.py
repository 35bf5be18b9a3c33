"""Writes a run's training step as StableHLO, with its inputs and what TensorFlow gets from them.

python -m benchmarks.stablehlo.write STEP.npz FLAGS_OF_LAUNCH_TRAIN
"""

import sys

import numpy as np

from launch.startup import import_tensorflow


def main(path: str, *flags: str) -> None:
    import tensorflow as tf

    from benchmarks.training import Training

    run = Training(*flags, "--compiler=none")
    batch = next(run.steps.batches)
    given = [tf.constant(run.settings.optimizer.learning_rate), *batch.values()]

    @tf.function(jit_compile=True, autograph=False)
    def step(rate: tf.Tensor, *parts: tf.Tensor) -> tf.Tensor:
        return run.steps.step.python_function(dict(zip(batch, parts, strict=True)), rate)[0]

    # The compiled step takes the variables after its arguments, and gives them after the loss.
    traced = step.get_concrete_function(*given)
    variables = *traced.variables, *run.model.optimizer.variables
    by_handle = {variable.handle.ref(): variable for variable in variables}
    inputs = [*given, *(by_handle[handle.ref()] for handle in traced.captured_inputs)]
    arrays = {f"input_{index}": one.numpy() for index, one in enumerate(inputs)}
    np.savez_compressed(
        path,
        module=step.experimental_get_compiler_ir(*given)(stage="stablehlo").encode(),
        arguments=len(given),
        images=run.settings.batches.images_a_step,
        losses=[float(step(*given)) for _ in range(3)],
        **arrays,
    )


if __name__ == "__main__":
    import_tensorflow()
    main(*sys.argv[1:])
