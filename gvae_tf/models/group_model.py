"""What all the models share: batches of groups, the pixel scale, the logs and saving."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Self, TypeAlias

import keras
import numpy as np
import tensorflow as tf

from gvae_tf.layers.replica_losses import ReplicaLosses
from gvae_tf.layers.shape_checks import check_rows
from gvae_tf.models.codes import AnyCodes
from gvae_tf.networks.shapes import ImageShape

Groups: TypeAlias = tf.Tensor | Mapping[str, tf.Tensor]
Statistic: TypeAlias = float | Sequence[float]


class GroupModel(ReplicaLosses, keras.Model):
    """A model of images that come in groups. Compile it with no loss: it has its own.

    It trains on uint8 images `[groups, members, H, W, C]`, or on a dict with those as `images` and
    a bool `mask`, `[groups, members]`, that is false for padding. Calling it gives `[groups]` under
    each of `TERMS`, before their weights.

    Args:
        image_shape: `(H, W, C)`; or `(D,)` for float32 vectors, which then take the images' place.
        pixel_mean, pixel_stddev: of the training pixels, 0..255; or one for each feature. Without
            them, 128 and 64 for images, and 0 and 1 for vectors.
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
        pixel_mean: Statistic | None = None,
        pixel_stddev: Statistic | None = None,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        # Under mixed precision only the networks compute in half.
        super().__init__(**{"dtype": "float32", **kwargs})
        if len(image_shape) not in (1, 3):
            raise ValueError(f"Expected an image_shape (H, W, C) or (D,). Received: {image_shape}")
        self.image_shape = tuple(map(int, image_shape))
        self.takes_vectors = len(image_shape) == 1
        mean, stddev = (0, 1) if self.takes_vectors else (128, 64)
        self.pixel_mean = np.array(mean if pixel_mean is None else pixel_mean, float)
        self.pixel_stddev = np.array(stddev if pixel_stddev is None else pixel_stddev, float)
        if not (self.pixel_stddev > 0).all():
            raise ValueError(f"Expected a positive pixel_stddev. Received: {pixel_stddev}")
        self.seed = seed

    @property
    def networks(self) -> tuple[keras.Model, ...]:
        """As the constructor takes them."""
        return (self.encoder,)

    @property
    def example_spec(self) -> tf.TensorSpec:
        """What `encode` takes, under its name in a SavedModel."""
        dtype, name = (tf.float32, "features") if self.takes_vectors else (tf.uint8, "image")
        return tf.TensorSpec((None, *self.image_shape), dtype, name)

    @property
    def digest(self) -> str:
        """Of the weights. It tells whether two sets of codes can be compared."""
        weights = b"".join(weight.tobytes() for weight in self.get_weights())
        return hashlib.sha256(weights).hexdigest()[:16]

    def _finish_building(self) -> None:
        """A constructor's last step. Checkpoints hold the variables in their order of making."""
        self.term_means = [keras.metrics.Mean(name=term) for term in self.TERMS]
        # Every weight exists by now, so the model can be saved or restored before its first call.
        self.built = True

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Keras's own averages the replicas' first batches, which fails on a mask."""
        if self.compiled and self.optimizer is not None and not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_variables)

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
            check_rows("a mask", mask := tf.cast(batch["mask"], tf.bool), pixels.shape[:2])
            return merge_groups(pixels), mask
        return merge_groups(pixels), tf.ones(tf.shape(pixels)[:2], tf.bool)

    def _standardised(self, images: tf.Tensor, *leading_axes: str) -> tf.Tensor:
        images, dtype = tf.convert_to_tensor(images), self.example_spec.dtype
        # Floats could be on any scale, and the wrong one would train without complaint.
        if images.dtype != dtype or images.shape[len(leading_axes) :] != self.image_shape:
            expected = ", ".join([*leading_axes, *map(str, self.image_shape)])
            raise ValueError(
                f"Expected {dtype.name} {'vectors' if self.takes_vectors else 'images'} of shape "
                f"({expected}). "
                f"Received: {images.dtype.name} of shape {images.shape}"
            )
        return (tf.cast(images, tf.float32) - self.pixel_mean) * (1 / self.pixel_stddev)

    def get_config(self) -> dict[str, Any]:
        shared = ("name", "trainable", "image_shape", "seed")
        return {
            **{name: getattr(self, name) for name in (*shared, *self.OPTIONS)},
            "pixel_mean": self.pixel_mean.tolist(),
            "pixel_stddev": self.pixel_stddev.tolist(),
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
