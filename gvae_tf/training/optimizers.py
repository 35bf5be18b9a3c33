"""Adam, and Muon (Jordan et al. 2024), each in few operations."""

from collections.abc import Sequence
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

    def prepared(self, gradients: list[Any], weights: list[Any]) -> list[Any]:
        """A kernel's next momentum and its direction take the place of its gradient."""
        momenta = {
            place: self.beta_1 * self.moments(weight)[0] + gradients[place]
            for place, weight in enumerate(weights)
            if _is_kernel(weight)
        }
        matrices = [tf.reshape(one, [-1, one.shape[-1]]) for one in momenta.values()]
        pairs = zip(momenta.values(), orthogonalised(matrices), strict=True)
        of_kernels = dict(zip(momenta, pairs, strict=True))
        return [of_kernels.get(place, gradient) for place, gradient in enumerate(gradients)]

    def update_step(self, gradient: Any, variable: Any, learning_rate: tf.Tensor) -> None:
        if not _is_kernel(variable):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum, direction = gradient
        self.assign(self.moments(variable)[0], momentum)
        size = learning_rate * UPDATE_SIZE * max(direction.shape) ** 0.5
        self.assign_sub(variable, size * tf.reshape(direction, variable.shape))

    def decays(self, weight: Any) -> bool:
        return _is_kernel(weight)


def _is_kernel(variable: Any) -> bool:
    return len(variable.shape) > 1


def orthogonalised(matrices: Sequence[tf.Tensor]) -> list[tf.Tensor]:
    """Each matrix with its singular values near 1, save those that are tiny beside its largest.

    The Newton-Schulz repeats run on the Gram matrix of the short side, so the long side is
    multiplied twice in all. Gram matrices of one size take them together, which saves a GPU most
    of its launches.
    """
    tall = [matrix.shape[0] > matrix.shape[1] for matrix in matrices]
    grams = [tf.matmul(m, m, t, not t) for m, t in zip(matrices, tall, strict=True)]
    roots: dict[int, tf.Tensor] = {}
    for side in sorted({gram.shape[0] for gram in grams}):
        alike = {place: gram for place, gram in enumerate(grams) if gram.shape[0] == side}
        roots.update(
            zip(alike, tf.unstack(_inverse_roots(tf.stack([*alike.values()]))), strict=True)
        )
    return [
        m @ roots[place] if tall[place] else roots[place] @ m for place, m in enumerate(matrices)
    ]


def _inverse_roots(grams: tf.Tensor) -> tf.Tensor:
    """Roughly, each of `[N, side, side]` to the power of -1/2."""
    identity = tf.eye(grams.shape[1])
    # Dividing by the trace first keeps the norm's squares within float32.
    traces = tf.reduce_sum(grams * identity, (1, 2), keepdims=True) + VANISHING
    norms = tf.sqrt(tf.reduce_sum(tf.square(grams / traces), (1, 2), keepdims=True))
    scales = traces * norms + VANISHING
    grams, products = grams / scales, identity * tf.math.rsqrt(scales)
    for _ in range(REPEATS):
        factors = QUINTIC[0] * identity + QUINTIC[1] * grams + QUINTIC[2] * grams @ grams
        products, grams = factors @ products, factors @ grams @ factors
    return products
