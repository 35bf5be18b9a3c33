"""The nested VAE of Vowels et al. 2020, which keeps of a code what its group shares."""

from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers.base import LossTerm, Shape, check_groups, check_rows
from gvae_tf.layers.gaussian import GaussianPosterior, Sampling
from gvae_tf.layers.kl_divergence import KLDivergence


@keras.saving.register_keras_serializable("gvae_tf")
class NestedBlock(LossTerm):
    """Encodes each member's code, samples, and decodes a prediction of the other members' codes.

    It takes `[groups, members, size]`, with a `mask` that is false for padding, and gives a dict:
    `posterior`, `[groups, members, 2 * dims]`; and, summed over each group's members, `error`, the
    squared distance to a group-mate averaged over the mates, and `kl`. A member that is alone
    counts in neither. `weight * (error + kl_weight * kl)`, averaged over groups, joins the losses.

    Args:
        dims: of the nested code.
        kl_weight: beta_nest. Where the mates share little, a larger one empties the code.
        hidden: the widths of the encoder's ReLU layers, which the decoder has in reverse.

    >>> NestedBlock(3)(tf.ones((8, 2, 10)))["posterior"].shape
    TensorShape([8, 2, 6])
    """

    def __init__(
        self,
        dims: int,
        hidden: tuple[int, ...] = (128, 128),
        weight: float | None = 1.0,
        kl_weight: float = 0.01,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(weight, **kwargs)
        self.dims, self.hidden = dims, tuple(hidden)
        self.kl_weight, self.seed = kl_weight, seed
        self.posterior = GaussianPosterior(dims)
        self.sample = Sampling(seed)
        self.kl = KLDivergence(weight and weight * kl_weight)

    def build(self, codes_shape: Shape) -> None:
        self.encoder = _perceptron(codes_shape[-1], self.hidden, 2 * self.dims)
        self.decoder = _perceptron(self.dims, self.hidden[::-1], codes_shape[-1])

    def call(self, codes: tf.Tensor, mask: tf.Tensor | None = None) -> dict[str, tf.Tensor]:
        check_groups(codes, "size", ", or single codes given to encode()")
        check_rows("a mask", mask, codes.shape[:2])
        present = tf.ones_like(codes[..., 0], tf.bool) if mask is None else tf.cast(mask, tf.bool)
        codes = tf.where(present[..., None], codes, 0.0)
        others = ~tf.eye(tf.shape(codes)[1], dtype=tf.bool)
        mates = tf.cast(present[:, :, None] & present[:, None, :] & others, tf.float32)
        mate_counts = tf.reduce_sum(mates, axis=2)

        posterior = self.encode(codes)
        predicted = self.decode(self.sample(posterior))
        # |p - c|^2 in its three terms, so that memory does not grow with members^2 * size.
        squared = (
            tf.reduce_sum(tf.square(predicted), axis=2)[:, :, None]
            - 2 * tf.matmul(predicted, codes, transpose_b=True)
            + tf.reduce_sum(tf.square(codes), axis=2)[:, None, :]
        )
        errors = tf.math.divide_no_nan(tf.reduce_sum(mates * squared, axis=2), mate_counts)
        return {
            "posterior": posterior,
            "error": self._added(tf.reduce_sum(errors, axis=1)),
            "kl": self.kl(posterior, mask=mate_counts > 0),
        }

    def encode(self, codes: tf.Tensor) -> tf.Tensor:
        """The nested posterior `[..., 2 * dims]` of each of `[..., size]`, from that code alone."""
        return self.posterior(_by_row(self.encoder, codes))

    def decode(self, nested_codes: tf.Tensor) -> tf.Tensor:
        """The code `[..., size]` that it expects of a group-mate, from `[..., dims]`."""
        return _by_row(self.decoder, nested_codes)

    def compute_output_shape(self, codes_shape: Shape) -> Any:
        groups = codes_shape[:1]
        return {"posterior": (*codes_shape[:-1], 2 * self.dims), "error": groups, "kl": groups}

    def get_config(self) -> dict[str, Any]:
        names = ("dims", "hidden", "kl_weight", "seed")
        return {**super().get_config(), **{name: getattr(self, name) for name in names}}


def _perceptron(inputs: int | None, hidden: tuple[int, ...], outputs: int | None) -> keras.Model:
    layers = [keras.layers.Dense(width, "relu", dtype="float32") for width in hidden]
    last = keras.layers.Dense(outputs, dtype="float32")
    return keras.Sequential([keras.Input((inputs,)), *layers, last])


def _by_row(network: keras.Model, values: tf.Tensor) -> tf.Tensor:
    rows = network(tf.reshape(values, [-1, values.shape[-1]]))
    return tf.reshape(rows, [*tf.unstack(tf.shape(values))[:-1], rows.shape[-1]])
