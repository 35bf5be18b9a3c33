"""What a server can be asked. Every row of an output depends on that row of the input alone."""

from typing import Any

import tensorflow as tf

from gvae_tf.models import GroupedVAE


def signatures(model: GroupedVAE) -> dict[str, Any]:
    @tf.function(input_signature=[tf.TensorSpec((None, *model.image_shape), tf.uint8, "image")])
    def encoder(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return model.encode(image)._asdict()

    @tf.function(
        input_signature=[
            tf.TensorSpec((None, model.content_dims), tf.float32, "content"),
            tf.TensorSpec((None, model.transformation_dims), tf.float32, "transformation"),
        ]
    )
    def decoder(content: tf.Tensor, transformation: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"image": model.decode(content, transformation)}

    return {"serving_default": encoder, "encoder": encoder, "decoder": decoder}
