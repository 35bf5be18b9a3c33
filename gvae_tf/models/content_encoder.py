"""A model's content code as a layer of another model."""

from typing import Any, Self

import keras
import tensorflow as tf

from gvae_tf.layers.base import GaussianLayer, Shape
from gvae_tf.models.group_model import GroupModel


@keras.saving.register_keras_serializable("gvae_tf")
class ContentEncoder(GaussianLayer):
    """Gives `model.encode(images).content`, `[N, content_dims]`, for uint8 `[N, H, W, C]`.

    It holds a copy of `model`, so training it leaves the original as it is. Batch normalisation
    keeps its trained statistics, and the decoder is frozen.
    """

    def __init__(self, model: GroupModel, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.model = model.copy()
        # Nothing updates them here, and they would show among the outer model's metrics.
        self.model.term_means.clear()
        self.model.trainable = self.trainable
        for decoder in self.model.networks[1:]:
            decoder.trainable = False
        self.built = True

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.model.encode(images).content

    def compute_output_shape(self, images_shape: Shape) -> Shape:
        return images_shape[0], self.model.dims["content"]

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "model": keras.saving.serialize_keras_object(self.model)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{**config, "model": keras.saving.deserialize_keras_object(config["model"])})
