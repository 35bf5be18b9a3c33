"""The KL term of a variational bound."""

import contextlib
from typing import Any, Self

import keras
import tensorflow as tf
import tensorflow_probability as tfp

from gvae_tf.layers import prior_config
from gvae_tf.layers.base import LossTerm, Shape, check_rows
from gvae_tf.layers.gaussian import Sampling, distribution, independent_normal

tfd = tfp.distributions
type Distribution = tfp.distributions.Distribution


@keras.saving.register_keras_serializable("gvae_tf")
class KLDivergence(LossTerm):
    """KL(q || prior) in nats for each row of `[rows, ..., 2 * dims]`, summed within the row.

    `weight` times the mean over rows joins the model's losses. The result, `[rows]`, is not
    weighted. `mask`, `[rows, ...]`, is false for the Gaussians to leave out.

    Args:
        warm_up_steps: the weight rises from 0 over so many calls in training. Outside training it
            is whole.
        prior: N(0, I) unless given. A float32 TFP distribution of a code, or of each of its
            dimensions; or, for one that learns, a layer that takes the input and gives such a
            distribution. Where TFP knows no closed form, one draw gives an unbiased estimate.
        seed: of that draw.

    >>> KLDivergence()(tf.constant([[2.0, 0.0]])).numpy()
    array([2.], dtype=float32)
    >>> KLDivergence(prior=tfd.Normal(2.0, 1.0))(tf.constant([[2.0, 0.0]])).numpy()
    array([0.], dtype=float32)
    """

    def __init__(
        self,
        weight: float | None = 1.0,
        warm_up_steps: int = 0,
        prior: Distribution | keras.layers.Layer | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        if warm_up_steps < 0:
            raise ValueError(f"Expected warm_up_steps of 0 or more. Received: {warm_up_steps}")
        fixed = isinstance(prior, tfd.Distribution) and not prior.variables
        if not (fixed or prior is None or isinstance(prior, keras.layers.Layer)):
            raise ValueError(
                "Expected as prior a TFP distribution without variables, which Keras would not "
                f"train, or a Keras layer that gives a distribution. Received: {prior}"
            )
        super().__init__(weight, **kwargs)
        self.warm_up_steps, self.prior, self.seed = warm_up_steps, prior, seed
        if prior is not None:
            self.sample = Sampling(seed)
        if warm_up_steps:
            self.steps = self.add_weight(
                (),
                "zeros",
                "int64",
                trainable=False,
                aggregation="only_first_replica",
                name="steps",
            )

    def build(self, gaussian_shape: Shape) -> None:
        if isinstance(self.prior, keras.layers.Layer) and not self.prior.built:
            self.prior.build(gaussian_shape)

    def call(
        self, gaussian: tf.Tensor, mask: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        if gaussian.shape.rank < 2:
            raise ValueError(
                f"Expected the shape [rows, ..., 2 * dims]. Received: shape {gaussian.shape}"
            )
        check_rows("a mask", mask, gaussian.shape[:-1])
        if mask is None:
            divergence = self._divergence(gaussian)
        else:
            # Padding may hold anything, and a NaN in it would reach the gradient.
            present = tf.cast(mask, tf.bool)
            divergence = self._divergence(tf.where(present[..., None], gaussian, 0.0))
            divergence = tf.where(present, divergence, 0.0)
        by_row = tf.reduce_sum(divergence, axis=list(range(1, divergence.shape.rank)))
        return self._added(by_row, self._warmth() if training and self.warm_up_steps else 1.0)

    def _divergence(self, gaussian: tf.Tensor) -> tf.Tensor:
        posterior, prior = distribution(gaussian), self._prior_of(gaussian)
        alike = posterior
        if isinstance(prior, tfd.MultivariateNormalLinearOperator):
            alike = tfd.MultivariateNormalDiag(posterior.mean(), posterior.stddev())
        with contextlib.suppress(NotImplementedError):
            return alike.kl_divergence(prior)
        return -posterior.entropy() - prior.log_prob(self.sample(gaussian))

    def _prior_of(self, gaussian: tf.Tensor) -> Distribution:
        dims = gaussian.shape[-1] // 2
        if self.prior is None:
            return independent_normal(tf.zeros(dims), 1.0, event_rank=1)
        prior = self.prior(gaussian) if isinstance(self.prior, keras.layers.Layer) else self.prior
        if prior.event_shape.rank == 0:
            return _of_each_dimension(prior, dims)
        if prior.event_shape != [dims]:
            raise ValueError(
                f"Expected a prior of {dims} dimensions. Received: event shape {prior.event_shape}"
            )
        return prior

    def _warmth(self) -> tf.Tensor:
        warmth = tf.minimum(tf.cast(self.steps, tf.float32) / self.warm_up_steps, 1.0)
        self.steps.value.assign_add(tf.constant(1, tf.int64))
        return warmth

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "warm_up_steps": self.warm_up_steps,
            "prior": prior_config.to_config(self.prior),
            "seed": self.seed,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "prior": prior_config.from_config(config.get("prior"))})


def _of_each_dimension(prior: Distribution, dims: int) -> Distribution:
    if type(prior) is tfd.Normal:
        # TFP has no closed form for a broadcast distribution.
        return independent_normal(prior.loc + tf.zeros(dims), prior.scale, event_rank=1)
    return tfd.Independent(tfd.BatchBroadcast(prior, with_shape=[dims]), 1)
