"""What a server can be asked. Every row of an output depends on that row of the input alone."""

from typing import Any

import tensorflow as tf

from gvae_tf.models import Autoencoder, GroupModel
from gvae_tf.serving.picture_bytes import decode_pictures


def signatures(model: GroupModel) -> dict[str, Any]:
    @tf.function(input_signature=[model.example_spec])
    def encoder(image: tf.Tensor) -> dict[str, tf.Tensor]:
        return model.encode(image)._asdict()

    @tf.function(
        input_signature=[tf.TensorSpec((None,), tf.string, "image_bytes")], autograph=False
    )
    def encoder_bytes(image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        return encoder(decode_pictures(image_bytes, model.image_shape))

    served = {"serving_default": encoder, "encoder": encoder}
    if not model.takes_vectors and model.image_shape[-1] in (1, 3):
        served["encoder_bytes"] = encoder_bytes
    return {**served, "decoder": _decoder(model)} if isinstance(model, Autoencoder) else served


def _decoder(model: Autoencoder) -> Any:
    @tf.function(
        input_signature=[
            tf.TensorSpec((None, dims), tf.float32, code)
            for code, dims in model.decoder_dims().items()
        ]
    )
    def decoder(*codes: tf.Tensor) -> dict[str, tf.Tensor]:
        return {model.example_spec.name: model.decode(*codes)}

    return decoder
