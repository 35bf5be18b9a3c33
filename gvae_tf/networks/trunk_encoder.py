"""The encoder of a run with `--trunk`."""

from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from gvae_tf.config.networks import ConvEncoder
from gvae_tf.config.training import HEAD_PART, SCRATCH_PART, TRUNK_PART
from gvae_tf.networks import conv
from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.grids import ImageShape, one_or_all
from gvae_tf.networks.scaling import PixelFormat, PixelScale, with_longer_side

BRANCHES = ("trunk", "scratch", "transformation")
SCRATCH_DIMS = 128


class Head(keras.layers.Layer):
    """A linear map from each branch's features, of which it heeds only the direction, to the
    content's means. All pictures get the same log variances. It starts as the first features."""

    def __init__(self, widths: dict[str, int], dims: int, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})
        self.kernels = {}
        for place, (branch, width) in enumerate(widths.items()):
            self.kernels[branch] = self.add_weight(
                (width, dims), "zeros", name=branch, autocast=False
            )
            self.kernels[branch].assign(np.eye(width, dims) * width**0.5 * (place == 0))
        self.bias, self.log_variances = (
            self.add_weight((dims,), "zeros", name=name, autocast=False)
            for name in ("bias", "log_variances")
        )
        self.built = True

    def call(self, features: dict[str, tf.Tensor], count: tf.Tensor) -> tf.Tensor:
        zeros = tf.zeros(tf.stack([count, 1]))
        means = zeros + self.bias
        for branch, kernel in self.kernels.items():
            means += tf.math.l2_normalize(tf.cast(features[branch], tf.float32), axis=1) @ kernel
        return tf.concat([means, zeros + self.log_variances], axis=1)


@keras.saving.register_keras_serializable("gvae_tf")
class TrunkEncoder(keras.Model):
    """A head reads the content from a pretrained `trunk`, from a small network trained from
    `scratch`, or from both. Any `transformation` has its own network. Those two see the picture
    with a longer side of `small_size`, and all take pixels from 0 to 255."""

    def __init__(
        self,
        image_shape: ImageShape,
        content_dims: int,
        small_size: int | None = None,
        trunk: Dinov2 | None = None,
        scratch: keras.Model | None = None,
        transformation: keras.Model | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"name": "encoder", **kwargs, "autocast": False})
        self.image_shape, self.content_dims = tuple(image_shape), content_dims
        self.shrink = PixelScale(0, 1, small_size)
        self.small_shape = with_longer_side(self.image_shape, small_size)
        self.trunk, self.scratch, self.transformation = trunk, scratch, transformation
        widths = {TRUNK_PART: trunk and trunk.width, SCRATCH_PART: scratch and SCRATCH_DIMS}
        self.head = Head({name: width for name, width in widths.items() if width}, content_dims)
        self.built = True

    @classmethod
    def around(
        cls, trunk: Dinov2, pixels: PixelFormat, dims: Sequence[int], settings: ConvEncoder
    ) -> Self:
        """With the `conv` encoder's two networks beside `trunk`."""

        def small(branch: Any, *sizes: int | None) -> keras.Model:
            images = keras.Input(with_longer_side(pixels.shape, settings.encoder_size))
            return keras.Model(images, branch(PixelScale(*pixels[1:])(images), *sizes))

        scratch = small(conv.content_branch, SCRATCH_DIMS, settings.encoder_width)
        others = [small(conv.transformation_branch, size, settings.pose_width) for size in dims[1:]]
        return cls(pixels.shape, dims[0], settings.encoder_size, trunk, scratch, *others)

    def call(self, images: tf.Tensor, training: bool = False) -> Any:
        small, features = self.shrink(images), {}
        if self.trunk:
            features[TRUNK_PART] = self.trunk.class_token(self.trunk.lower(images))
        if self.scratch:
            features[SCRATCH_PART] = self.scratch_features(small, training)
        others = [self.transformation(small, training=training)] if self.transformation else []
        return one_or_all([self.head(features, tf.shape(images)[0]), *others])

    def scratch_features(self, small: tf.Tensor, training: bool = False) -> tf.Tensor:
        assert self.scratch
        return self.scratch(small, training=training)[:, :SCRATCH_DIMS]

    @property
    def parts(self) -> dict[str, list[keras.Variable]]:
        """The weights that a stage can name."""
        parts = {
            TRUNK_PART: self.trunk and self.trunk.trainable_weights,
            SCRATCH_PART: self.scratch and self.scratch.weights,
            HEAD_PART: self.head.weights,
        }
        content = (layer for layer in (self.trunk, self.scratch, self.head) if layer)
        parts["content_encoder"] = [weight for layer in content for weight in layer.weights]
        parts["transformation_encoder"] = self.transformation and self.transformation.weights
        return {name: weights for name, weights in parts.items() if weights}

    @property
    def unread(self) -> list[str]:
        """The branches of which its head reads nothing."""
        return [name for name, kernel in self.head.kernels.items() if not kernel.numpy().any()]

    def pruned(self) -> Self:
        """Without the `unread` branches. It shares the others."""
        kept = {name: getattr(self, name) for name in BRANCHES if name not in self.unread}
        pruned = type(self)(self.image_shape, self.content_dims, self.shrink.size, **kept)
        own = {weight.name: weight for weight in self.head.weights}
        for weight in pruned.head.weights:
            weight.assign(own[weight.name])
        return pruned

    def compute_output_shape(self, images_shape: ImageShape) -> Any:
        others = [self.transformation.output_shape] if self.transformation else []
        return one_or_all([(images_shape[0], 2 * self.content_dims), *others])

    def get_config(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("name", "image_shape", "content_dims")},
            "small_size": self.shrink.size,
            **{name: keras.saving.serialize_keras_object(getattr(self, name)) for name in BRANCHES},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        branches = {name: keras.saving.deserialize_keras_object(config[name]) for name in BRANCHES}
        return cls(**config | branches)
