"""A reparameterised draw from a Gaussian."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import replicas
from gvae_tf.layers.gaussian import GaussianLayer, Shape, distribution


@keras.saving.register_keras_serializable("gvae_tf")
class Sampling(GaussianLayer):
    """Draws `[..., dims]` from `[..., 2 * dims]`, anew at each call and repeatably for a seed.

    >>> Sampling(seed=0)(tf.zeros((8, 6))).shape
    TensorShape([8, 3])
    """

    def __init__(self, seed: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.seed, self.supports_masking = seed, True
        # TFP ignores an integer seed under XLA, so each call gets a stateless one.
        self.seed_generator = keras.random.SeedGenerator(seed)

    def call(self, gaussian: tf.Tensor) -> tf.Tensor:
        posterior, seed = distribution(gaussian), tf.cast(self.seed_generator.next(), tf.int32)
        if replicas.count() == 1:
            return posterior.sample(seed=seed)
        # All replicas have one seed. Each takes the noise that its rows would get on one device.
        return posterior.sample(replicas.count(), seed)[replicas.number()]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        size = input_shape[-1]
        return (*input_shape[:-1], size and size // 2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "seed": self.seed}
