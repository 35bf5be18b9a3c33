"""Batch normalisation that is quick on one device, and the same on several."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("gvae_tf")
class BatchNorm(keras.layers.BatchNormalization):
    """Of the last axis. It trains in one kernel, or on the statistics of all replicas."""

    def __init__(self, momentum: float = 0.9, synchronized: bool = True, **kwargs: Any) -> None:
        super().__init__(momentum=momentum, synchronized=synchronized, **kwargs)

    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        alone = tf.distribute.get_strategy().num_replicas_in_sync == 1
        if not (training and self.trainable and alone):
            return super().call(inputs, training=training)
        grid = inputs if inputs.shape.rank == 4 else inputs[:, None, None]
        outputs, mean, unbiased_variance = tf.compat.v1.nn.fused_batch_norm(
            grid, self.gamma, self.beta, epsilon=self.epsilon
        )
        count = tf.cast(tf.size(inputs, tf.int64) // inputs.shape[-1], tf.float32)
        variance = unbiased_variance * (1 - 1 / count)
        for moving, now in ((self.moving_mean, mean), (self.moving_variance, variance)):
            moving.assign(moving * self.momentum + now * (1 - self.momentum))
        return outputs if inputs.shape.rank == 4 else tf.squeeze(outputs, [1, 2])
