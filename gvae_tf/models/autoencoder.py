"""What the models with a decoder share: the likelihood, and drawing."""

import math
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import tensorflow as tf

from gvae_tf.config.models import DrawingSettings, ModelSettings
from gvae_tf.layers import KLDivergence, Sampling
from gvae_tf.models.declarations import AnyCodes, Batch
from gvae_tf.models.group_model import GroupModel, merge_groups, split_groups
from gvae_tf.networks.scaling import resized


class Autoencoder(GroupModel):
    """`GroupModel` describes the batches and the arguments. The likelihood has unit variance on
    standardised pixels, so `pixel_stddev` is also the noise that the model assumes."""

    SETTINGS: ClassVar[type[ModelSettings]] = DrawingSettings
    DECODES_FROM: ClassVar[tuple[str, ...]] = ("content",)
    IF_COLLAPSED = "a lower --content_kl_weight"

    def make_layers(self) -> None:
        self.sample = Sampling(self.seed, name="sample")
        self.kl = KLDivergence(weight=None, name="kl")

    def reconstruction(self, codes: Sequence[tf.Tensor], batch: Batch, training: bool) -> tf.Tensor:
        """Minus each group's log-likelihood, given `codes` of `[groups, members, dims]`."""
        drawn = self.decoder_output(*map(merge_groups, codes), training=training)
        pixels = resized(self.standardised(merge_groups(batch.images)), self.drawn_shape)
        surprise = split_groups(surprise_at(pixels, drawn), batch.mask)
        return tf.reduce_sum(tf.where(batch.mask, surprise, 0.0), axis=1)

    def decode(self, *codes: tf.Tensor, **named: tf.Tensor) -> tf.Tensor:
        """uint8 images `[N, H, W, C]` from `[N, dims]` for each of `DECODES_FROM`."""
        rest = self.DECODES_FROM[len(codes) :]
        if named.keys() != set(rest):
            raise TypeError(f"Expected the codes {self.DECODES_FROM}. Received: {list(named)}")
        return self.as_images(self.decoder_output(*codes, *map(named.get, rest)))

    def redraw(
        self, images: tf.Tensor, transformation: tf.Tensor, mask: tf.Tensor | None = None
    ) -> tf.Tensor:
        """The subjects of uint8 `images` in each `transformation`, `[N, dims]`, as uint8 images.

        `images` is `[N, H, W, C]`; or `[N, members, H, W, C]` for several pictures of each subject,
        with a `mask` that is false for padding. It is for the models that can swap.
        """
        if len(images.shape) == 1 + len(self.image_shape):
            return self.decode(self.encode(images).content, transformation)
        if not self.POOLS:
            raise ValueError(f"Expected one image of each subject. Received: {images.shape}")
        return self.decode(self.encode_groups(images, mask).content, transformation)

    def as_images(self, drawn: tf.Tensor) -> tf.Tensor:
        """uint8 from standardised pixels."""
        pixels = drawn * self.pixel_stddev + self.pixel_mean
        if self.takes_vectors:
            return pixels
        # LiteRT lacks the operation of `saturate_cast`.
        return tf.cast(tf.minimum(tf.nn.relu(tf.round(pixels)), 255.0), tf.uint8)

    def decoder_output(self, *codes: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Standardised pixels, neither rounded nor clipped."""
        drawn = self.decoder(list(codes) if len(codes) > 1 else codes[0], training=training)
        return self.standardised(drawn) if self._scales_own[1] else tf.cast(drawn, tf.float32)

    def redrawings(self, codes: AnyCodes) -> list[Sequence[Any]]:
        """What to decode for each row of pictures that the report shows under the real ones."""
        return [[getattr(codes, code) for code in self.DECODES_FROM]]


def surprise_at(pixels: tf.Tensor, drawn: tf.Tensor) -> tf.Tensor:
    """Minus each picture's log-likelihood. TFP's log_prob makes several more passes over them."""
    errors = tf.reshape(drawn - pixels, [-1, size := math.prod(pixels.shape[1:])])
    return (_squared_lengths(errors) + size * math.log(2 * math.pi)) / 2


@tf.custom_gradient
def _squared_lengths(rows: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    return tf.einsum("ij,ij->i", rows, rows), lambda slopes: rows * (2 * slopes)[:, None]
