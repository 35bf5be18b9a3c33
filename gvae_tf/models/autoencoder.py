"""What all the models share: batches of groups, the pixel scale, the likelihood and saving."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import keras
import tensorflow as tf

from gvae_tf.layers.gaussian import independent_normal
from gvae_tf.models.codes import AnyCodes
from gvae_tf.networks import NETWORKS
from gvae_tf.networks.shapes import ImageShape

Groups: TypeAlias = tf.Tensor | Mapping[str, tf.Tensor]
Networks: TypeAlias = str | tuple[keras.Model, keras.Model]


class Autoencoder(keras.Model):
    """A model of images that come in groups. Compile it with no loss: it has its own.

    It trains on uint8 images `[groups, members, H, W, C]`, or on a dict with those as `images` and
    a bool `mask`, `[groups, members]`, that is false for padding. Calling it gives `[groups]` under
    each of `TERMS`, before their weights.

    Args:
        image_shape: `(H, W, C)`.
        pixel_mean, pixel_stddev: of the training pixels, 0..255. The likelihood has unit variance
            on standardised pixels, so `pixel_stddev` is also the noise that the model assumes.
        seed: of the samples. `keras.utils.set_random_seed` fixes the initial weights.
    """

    TERMS: ClassVar[tuple[str, ...]]
    # The constructor's arguments that are flags too. Each is kept in an attribute of its name.
    OPTIONS: ClassVar[tuple[str, ...]]
    # The codes that `decode` takes. Each has its size in the attribute CODE_dims.
    DECODES_FROM: ClassVar[tuple[str, ...]]

    encode: Callable[[tf.Tensor], AnyCodes]
    decode: Callable[..., tf.Tensor]

    def __init__(
        self,
        image_shape: ImageShape,
        pixel_mean: float,
        pixel_stddev: float,
        seed: int | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not pixel_stddev > 0:
            raise ValueError(f"Expected a positive pixel_stddev. Received: {pixel_stddev}")
        height, width, channels = image_shape
        self.image_shape = (height, width, channels)
        self.pixel_mean, self.pixel_stddev = float(pixel_mean), float(pixel_stddev)
        self.seed = seed

    def _build_networks(self, networks: Networks) -> None:
        """A constructor's last step. Checkpoints hold the variables in their order of making."""
        if isinstance(networks, str):
            if networks not in NETWORKS:
                raise ValueError(f"Expected networks in {sorted(NETWORKS)}. Received: {networks!r}")
            encoder, decoder = NETWORKS[networks]
            dims = self.decoder_dims().values()
            networks = encoder(self.image_shape, *dims), decoder(self.image_shape, *dims)
        self.encoder, self.decoder = networks
        self.term_means = [keras.metrics.Mean(name=term) for term in self.TERMS]
        # Every weight exists by now, so the model can be saved or restored before its first call.
        self.built = True

    def decoder_dims(self) -> dict[str, int]:
        return {code: getattr(self, f"{code}_dims") for code in self.DECODES_FROM}

    def decoder_output(self, *codes: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Standardised pixels, neither rounded nor clipped."""
        inputs = list(codes) if len(codes) > 1 else codes[0]
        return tf.cast(self.decoder(inputs, training=training), tf.float32)

    def compute_metrics(
        self, x: Groups, y: None, y_pred: Mapping[str, tf.Tensor], sample_weight: None = None
    ) -> dict[str, tf.Tensor]:
        for mean in self.term_means:
            mean.update_state(y_pred[mean.name])
        return self.get_metrics_result()

    def _unpack(self, groups: Groups) -> tuple[tf.Tensor, tf.Tensor]:
        """The standardised pixels, `[groups * members, H, W, C]`, and the mask."""
        batch = groups if isinstance(groups, Mapping) else {"images": groups}
        pixels = self._standardised(batch["images"], "groups", "members")
        if "mask" in batch:
            return merge_groups(pixels), tf.cast(batch["mask"], tf.bool)
        return merge_groups(pixels), tf.ones_like(pixels[:, :, 0, 0, 0], tf.bool)

    def _reconstruction(
        self, codes: Sequence[tf.Tensor], pixels: tf.Tensor, mask: tf.Tensor, training: bool
    ) -> tf.Tensor:
        """Minus each group's log-likelihood, given `codes` of `[groups, members, dims]`."""
        drawn = self.decoder_output(*map(merge_groups, codes), training=training)
        log_likelihood = split_groups(independent_normal(drawn, 1.0, 3).log_prob(pixels), mask)
        return -tf.reduce_sum(tf.where(mask, log_likelihood, 0.0), axis=1)

    def _images(self, *codes: tf.Tensor) -> tf.Tensor:
        pixels = self.decoder_output(*codes) * self.pixel_stddev + self.pixel_mean
        return tf.saturate_cast(tf.round(pixels), tf.uint8)

    def _standardised(self, images: tf.Tensor, *leading_axes: str) -> tf.Tensor:
        images = tf.convert_to_tensor(images)
        # Floats could be on any scale, and the wrong one would train without complaint.
        if images.dtype != tf.uint8 or images.shape[len(leading_axes) :] != self.image_shape:
            expected = ", ".join([*leading_axes, *map(str, self.image_shape)])
            raise ValueError(
                f"Expected uint8 images of shape ({expected}). "
                f"Received: {images.dtype.name} of shape {images.shape}"
            )
        return (tf.cast(images, tf.float32) - self.pixel_mean) * (1 / self.pixel_stddev)

    def get_config(self) -> dict[str, Any]:
        shared = ("name", "trainable", "image_shape", "pixel_mean", "pixel_stddev", "seed")
        return {
            **{name: getattr(self, name) for name in (*shared, *self.OPTIONS)},
            # Layer by layer rather than by name, so that stored models outlive a change of design.
            "networks": keras.saving.serialize_keras_object([self.encoder, self.decoder]),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        networks = tuple(keras.saving.deserialize_keras_object(config["networks"]))
        return cls(**{**config, "networks": networks})


def merge_groups(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, *values.shape[2:]])


def split_groups(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [*tf.unstack(tf.shape(mask)), *values.shape[1:]])
