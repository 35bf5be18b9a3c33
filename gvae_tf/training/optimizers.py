"""Adam, and Muon (Jordan et al. 2024), each at a price that suits a CPU."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.keras_private import OpenAdam

# Of the odd quintic whose repeats bring a singular value near 1.
QUINTIC = (3.4445, -4.775, 2.0315)
REPEATS = 4
# The root mean square of a fully orthogonal update, over the learning rate: about Adam's.
UPDATE_SIZE = 0.3
# A Gram matrix below this may have entries that rounded to 0, on which the repeats would blow up.
VANISHING = 1e-28


@keras.saving.register_keras_serializable("gvae_tf")
class FusedAdam(OpenAdam):
    """Keras's Adam with the same updates, in one pass over each weight rather than a dozen."""

    def update_step(self, gradient: tf.Tensor, variable: Any, learning_rate: tf.Tensor) -> None:
        if self.amsgrad or isinstance(gradient, tf.IndexedSlices):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum, velocity = self.moments(variable)
        step = tf.cast(self.iterations + 1, variable.dtype)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=momentum.handle,
            v=velocity.handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=gradient,
        )


@keras.saving.register_keras_serializable("gvae_tf")
class Muon(FusedAdam):
    """Steps each kernel along its momentum with all singular values made alike, so that rare
    directions are learnt as fast as common ones. Biases and scales get Adam, and no weight decay.

    Keras's own Muon leaves convolutions to Adam, and repeats its products on the whole kernel.
    """

    def update_step(self, gradient: tf.Tensor, variable: Any, learning_rate: tf.Tensor) -> None:
        if not _is_kernel(variable):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum, _ = self.moments(variable)
        updated = self.beta_1 * momentum + gradient
        self.assign(momentum, updated)
        matrix = tf.reshape(updated, [-1, variable.shape[-1]])
        size = learning_rate * UPDATE_SIZE * max(matrix.shape) ** 0.5
        self.assign_sub(variable, tf.reshape(orthogonalised(matrix, size), variable.shape))

    def decays(self, weight: Any) -> bool:
        return _is_kernel(weight)


def _is_kernel(variable: Any) -> bool:
    return len(variable.shape) > 1


def orthogonalised(matrix: tf.Tensor, size: tf.Tensor | float = 1.0) -> tf.Tensor:
    """`matrix` with its singular values near `size`, save those that are tiny beside its largest.

    The Newton-Schulz repeats run on the Gram matrix of the short side, so the long side is
    multiplied twice in all.
    """
    tall = matrix.shape[0] > matrix.shape[1]
    gram = tf.matmul(matrix, matrix, transpose_a=tall, transpose_b=not tall)
    # Dividing by the trace first keeps the norm's squares within float32.
    trace = tf.linalg.trace(gram) + VANISHING
    scale = trace * tf.norm(gram / trace) + VANISHING
    gram /= scale
    identity = tf.eye(gram.shape[0])
    product = identity * size * tf.math.rsqrt(scale)
    for _ in range(REPEATS):
        factor = QUINTIC[0] * identity + QUINTIC[1] * gram + QUINTIC[2] * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return matrix @ product if tall else product @ matrix
