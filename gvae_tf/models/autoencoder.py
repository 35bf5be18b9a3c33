"""What the models with a decoder share: the likelihood, and drawing."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import keras
import tensorflow as tf

from gvae_tf.models.group_model import GroupModel, merge_groups, split_groups
from gvae_tf.models.own_networks import checked_networks
from gvae_tf.networks import family

Networks: TypeAlias = str | tuple[keras.Model, keras.Model]


class Autoencoder(GroupModel):
    """`GroupModel` describes the batches and the arguments. The likelihood has unit variance on
    standardised pixels, so `pixel_stddev` is also the noise that the model assumes."""

    decode: Callable[..., tf.Tensor]

    @property
    def networks(self) -> tuple[keras.Model, ...]:
        return self.encoder, self.decoder

    def _build_networks(self, networks: Networks) -> None:
        if isinstance(networks, str):
            encoder, decoder = family(networks, self.image_shape)
            dims = self.decoder_dims().values()
            networks = encoder(self.image_shape, *dims), decoder(self.image_shape, *dims)
        self.encoder, self.decoder = checked_networks(
            networks, self.image_shape, self.decoder_dims(), decodes=True
        )
        self._finish_building()

    def decoder_dims(self) -> dict[str, int]:
        return {code: getattr(self, f"{code}_dims") for code in self.DECODES_FROM}

    def decoder_output(self, *codes: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Standardised pixels, neither rounded nor clipped."""
        inputs = list(codes) if len(codes) > 1 else codes[0]
        return tf.cast(self.decoder(inputs, training=training), tf.float32)

    def _reconstruction(
        self, codes: Sequence[tf.Tensor], pixels: tf.Tensor, mask: tf.Tensor, training: bool
    ) -> tf.Tensor:
        """Minus each group's log-likelihood, given `codes` of `[groups, members, dims]`."""
        drawn = self.decoder_output(*map(merge_groups, codes), training=training)
        # TFP's log_prob makes several more passes over the pixels.
        errors = tf.reshape(drawn - pixels, [-1, size := math.prod(self.image_shape)])
        surprise = (_squared_lengths(errors) + size * math.log(2 * math.pi)) / 2
        return tf.reduce_sum(tf.where(mask, split_groups(surprise, mask), 0.0), axis=1)

    def _images(self, *codes: tf.Tensor) -> tf.Tensor:
        pixels = self.decoder_output(*codes) * self.pixel_stddev + self.pixel_mean
        if self.takes_vectors:
            return pixels
        # LiteRT lacks the operation of `saturate_cast`.
        return tf.cast(tf.minimum(tf.nn.relu(tf.round(pixels)), 255.0), tf.uint8)


@tf.custom_gradient
def _squared_lengths(rows: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    return tf.reduce_sum(tf.square(rows), axis=1), lambda slopes: rows * (2 * slopes)[:, None]
