"""What a server can be asked. Every row of an output depends on that row of the input alone."""

from typing import Any

import tensorflow as tf

from gvae_tf.models import Autoencoder, GroupModel


def signatures(model: GroupModel) -> dict[str, Any]:
    @tf.function(input_signature=[tf.TensorSpec((None, *model.image_shape), tf.uint8, "image")])
    def encoder(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return model.encode(image)._asdict()

    served = {"serving_default": encoder, "encoder": encoder}
    return {**served, "decoder": _decoder(model)} if isinstance(model, Autoencoder) else served


def _decoder(model: Autoencoder) -> Any:
    @tf.function(
        input_signature=[
            tf.TensorSpec((None, dims), tf.float32, code)
            for code, dims in model.decoder_dims().items()
        ]
    )
    def decoder(*codes: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"image": model.decode(*codes)}

    return decoder
