"""What all the models share: batches of groups, the pixel scale, the logs and saving."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeAlias

import keras
import tensorflow as tf

from gvae_tf.models.codes import AnyCodes
from gvae_tf.networks.shapes import ImageShape

Groups: TypeAlias = tf.Tensor | Mapping[str, tf.Tensor]


class GroupModel(keras.Model):
    """A model of images that come in groups. Compile it with no loss: it has its own.

    It trains on uint8 images `[groups, members, H, W, C]`, or on a dict with those as `images` and
    a bool `mask`, `[groups, members]`, that is false for padding. Calling it gives `[groups]` under
    each of `TERMS`, before their weights.

    Args:
        image_shape: `(H, W, C)`.
        pixel_mean, pixel_stddev: of the training pixels, 0..255.
        seed: of the samples. `keras.utils.set_random_seed` fixes the initial weights.
    """

    TERMS: ClassVar[tuple[str, ...]]
    # The constructor's arguments that are flags too. Each is kept in an attribute of its name.
    OPTIONS: ClassVar[tuple[str, ...]]
    # The codes that `decode` takes, if there is one. Each has its size in the attribute CODE_dims.
    DECODES_FROM: ClassVar[tuple[str, ...]] = ()

    encode: Callable[[tf.Tensor], AnyCodes]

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

    @property
    def networks(self) -> tuple[keras.Model, ...]:
        """As the constructor takes them."""
        return (self.encoder,)

    def _finish_building(self) -> None:
        """A constructor's last step. Checkpoints hold the variables in their order of making."""
        self.term_means = [keras.metrics.Mean(name=term) for term in self.TERMS]
        # Every weight exists by now, so the model can be saved or restored before its first call.
        self.built = True

    def compute_metrics(
        self, x: Groups, y: None, y_pred: Mapping[str, tf.Tensor], sample_weight: None = None
    ) -> dict[str, tf.Tensor]:
        for mean in self.term_means:
            mean.update_state(y_pred[mean.name])
        return self.get_metrics_result()

    def _unpack(self, groups: Groups) -> tuple[tf.Tensor, tf.Tensor]:
        """The standardised pixels, `[groups * members, H, W, C]`, and the mask."""
        batch = as_batch(groups)
        pixels = self._standardised(batch["images"], "groups", "members")
        if "mask" in batch:
            return merge_groups(pixels), tf.cast(batch["mask"], tf.bool)
        return merge_groups(pixels), tf.ones_like(pixels[:, :, 0, 0, 0], tf.bool)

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
            "networks": keras.saving.serialize_keras_object(list(self.networks)),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        networks = tuple(keras.saving.deserialize_keras_object(config["networks"]))
        return cls(**{**config, "networks": networks})


def as_batch(groups: Groups) -> Mapping[str, tf.Tensor]:
    return groups if isinstance(groups, Mapping) else {"images": groups}


def merge_groups(values: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [-1, *values.shape[2:]])


def split_groups(values: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.reshape(values, [*tf.unstack(tf.shape(mask)), *values.shape[1:]])
