"""The variational bound over groups of images."""

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self, TypeAlias

import keras
import tensorflow as tf

from gvae_tf.layers import GaussianPosterior, KLDivergence, Sampling, distribution
from gvae_tf.layers.gaussian import independent_normal
from gvae_tf.layers.pooling import GroupPooling
from gvae_tf.networks import NETWORKS
from gvae_tf.networks.shapes import ImageShape

TERMS = ("reconstruction", "content_kl", "transformation_kl")

Groups: TypeAlias = tf.Tensor | Mapping[str, tf.Tensor]


class Codes(NamedTuple):
    """The means and standard deviations of single images' posteriors."""

    content: Any
    transformation: Any
    content_stddev: Any
    transformation_stddev: Any


class GroupedVAE(keras.Model):
    """A VAE with a content code z for each group and a transformation code y for each image.

    It trains on uint8 images `[groups, members, H, W, C]`, or on a dict with those as `images` and
    a bool `mask`, `[groups, members]`, that is false for padding. Compile it with no loss: its
    loss is minus the bound of Eq. 6, averaged over groups.

    Args:
        image_shape: `(H, W, C)`.
        content_dims: the paper's M.
        transformation_dims: the paper's L. A large one can take the content too.
        networks: `"fast"`, `"paper"`, or an `(encoder, decoder)` pair; see `gvae_tf.networks`.
        pixel_mean, pixel_stddev: of the training pixels, 0..255. The likelihood has unit variance
            on standardised pixels, so `pixel_stddev` is also the noise that the model assumes.
        reconstruction_weight, content_kl_weight, transformation_kl_weight: all 1 in the paper.
        seed: of the samples. `keras.utils.set_random_seed` fixes the initial weights.
    """

    pooling_layer: ClassVar[type[GroupPooling] | None]

    def __init__(
        self,
        image_shape: ImageShape = (64, 64, 3),
        content_dims: int = 16,
        transformation_dims: int = 3,
        networks: str | tuple[keras.Model, keras.Model] = "fast",
        pixel_mean: float = 128.0,
        pixel_stddev: float = 64.0,
        reconstruction_weight: float = 1.0,
        content_kl_weight: float = 1.0,
        transformation_kl_weight: float = 1.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if not pixel_stddev > 0:
            raise ValueError(f"Expected a positive pixel_stddev. Received: {pixel_stddev}")
        height, width, channels = image_shape
        self.image_shape = (height, width, channels)
        self.content_dims, self.transformation_dims = content_dims, transformation_dims
        self.pixel_mean, self.pixel_stddev = float(pixel_mean), float(pixel_stddev)
        self.reconstruction_weight = reconstruction_weight
        self.seed = seed

        self.content_posterior = GaussianPosterior(content_dims)
        self.transformation_posterior = GaussianPosterior(transformation_dims)
        self.pooling = self.pooling_layer() if self.pooling_layer else None
        self.sample = Sampling(seed)
        self.content_kl = KLDivergence(content_kl_weight)
        self.transformation_kl = KLDivergence(transformation_kl_weight)
        self.encoder, self.decoder = self._networks(networks)
        self.term_means = [keras.metrics.Mean(name=term) for term in TERMS]
        # Every weight exists by now, so the model can be saved or restored before its first call.
        self.built = True

    def _networks(
        self, networks: str | tuple[keras.Model, keras.Model]
    ) -> tuple[keras.Model, keras.Model]:
        if not isinstance(networks, str):
            return networks
        if networks not in NETWORKS:
            raise ValueError(f"Expected networks in {sorted(NETWORKS)}. Received: {networks!r}")
        encoder, decoder = NETWORKS[networks]
        sizes = (self.image_shape, self.content_dims, self.transformation_dims)
        return encoder(*sizes), decoder(*sizes)

    def call(self, groups: Groups, training: bool = False) -> dict[str, tf.Tensor]:
        """Each group's terms of the loss in nats, unweighted: `[groups]` under each of `TERMS`."""
        images, mask = self._unpack(groups)
        pixels = self._standardise(images)
        content, transformation = self._posteriors(_merge_groups(pixels), training)
        content, transformation = _split_groups(content, mask), _split_groups(transformation, mask)

        if self.pooling is None:
            content_kl = self.content_kl(content, mask=mask)
            content_sample = self.sample(content)
        else:
            content = self.pooling(content, mask=mask)
            content_kl = self.content_kl(content)
            content_sample = tf.tile(self.sample(content)[:, None], [1, tf.shape(mask)[1], 1])

        codes = [_merge_groups(content_sample), _merge_groups(self.sample(transformation))]
        drawn = tf.cast(self.decoder(codes, training=training), tf.float32)
        log_likelihood = independent_normal(drawn, 1.0, 3).log_prob(_merge_groups(pixels))
        reconstruction = -tf.reduce_sum(tf.where(mask, _split_groups(log_likelihood, mask), 0.0), 1)
        self.add_loss(self.reconstruction_weight * tf.reduce_mean(reconstruction))
        return {
            "reconstruction": reconstruction,
            "content_kl": content_kl,
            "transformation_kl": self.transformation_kl(transformation, mask=mask),
        }

    def compute_metrics(
        self, x: Groups, y: None, y_pred: Mapping[str, tf.Tensor], sample_weight: None = None
    ) -> dict[str, tf.Tensor]:
        for mean in self.term_means:
            mean.update_state(y_pred[mean.name])
        return self.get_metrics_result()

    def encode(self, images: tf.Tensor) -> Codes:
        """The codes of uint8 images `[N, H, W, C]`, each from its own image alone."""
        pixels = self._standardise(self._checked(images, "N"))
        content, transformation = map(distribution, self._posteriors(pixels, training=False))
        return Codes(
            content.mean(), transformation.mean(), content.stddev(), transformation.stddev()
        )

    def decode(self, content: tf.Tensor, transformation: tf.Tensor) -> tf.Tensor:
        """uint8 images `[N, H, W, C]` from `[N, content_dims]` and `[N, transformation_dims]`."""
        drawn = tf.cast(self.decoder([content, transformation], training=False), tf.float32)
        return tf.saturate_cast(tf.round(drawn * self.pixel_stddev + self.pixel_mean), tf.uint8)

    def _posteriors(self, pixels: tf.Tensor, training: bool) -> tuple[tf.Tensor, tf.Tensor]:
        content, transformation = self.encoder(pixels, training=training)
        return self.content_posterior(content), self.transformation_posterior(transformation)

    def _standardise(self, images: tf.Tensor) -> tf.Tensor:
        return (tf.cast(images, tf.float32) - self.pixel_mean) * (1 / self.pixel_stddev)

    def _unpack(self, groups: Groups) -> tuple[tf.Tensor, tf.Tensor]:
        batch = groups if isinstance(groups, Mapping) else {"images": groups}
        images = self._checked(batch["images"], "groups", "members")
        if "mask" in batch:
            return images, tf.cast(batch["mask"], tf.bool)
        return images, tf.ones_like(images[:, :, 0, 0, 0], tf.bool)

    def _checked(self, images: tf.Tensor, *leading_axes: str) -> tf.Tensor:
        images = tf.convert_to_tensor(images)
        # Floats could be on any scale, and the wrong one would train without complaint.
        if images.dtype != tf.uint8 or images.shape[len(leading_axes) :] != self.image_shape:
            expected = ", ".join([*leading_axes, *map(str, self.image_shape)])
            raise ValueError(
                f"Expected uint8 images of shape ({expected}). "
                f"Received: {images.dtype.name} of shape {images.shape}"
            )
        return images

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "image_shape": self.image_shape,
            "content_dims": self.content_dims,
            "transformation_dims": self.transformation_dims,
            # Layer by layer rather than by name, so that stored models outlive a change of design.
            "networks": keras.saving.serialize_keras_object([self.encoder, self.decoder]),
            "pixel_mean": self.pixel_mean,
            "pixel_stddev": self.pixel_stddev,
            "reconstruction_weight": self.reconstruction_weight,
            "content_kl_weight": self.content_kl.weight,
            "transformation_kl_weight": self.transformation_kl.weight,
            "seed": self.seed,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        networks = tuple(keras.saving.deserialize_keras_object(config["networks"]))
        return cls(**{**config, "networks": networks})


def _merge_groups(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, *values.shape[2:]])


def _split_groups(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [*tf.unstack(tf.shape(mask)), *values.shape[1:]])
