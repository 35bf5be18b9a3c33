"""What a server can be asked. Every row of an output depends on that row of the input alone."""

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.models import GroupModel
from gvae_tf.serving.identifying import ServedGallery
from gvae_tf.serving.picture_bytes import decode_pictures, encode_pictures
from gvae_tf.serving.shape_checks import Check, checked

Outputs = dict[str, tf.Tensor]
MASK = tf.TensorSpec((None, None), tf.bool, "mask")


def signatures(
    model: GroupModel, check: Check = checked, gallery: ServedGallery | None = None
) -> dict[str, Any]:
    """`tf.function`s by name, each with an input signature that names its inputs. Each refuses
    inputs of another shape, by `check`."""
    served = _unchecked(model)
    if gallery is not None:
        if (encoder := served.get("encoder_bytes")) is None:
            raise UserError("This model takes no picture files, so it can serve no gallery.")

        @_taking(*encoder.input_signature)
        def identify_bytes(files: tf.Tensor) -> Outputs:
            return gallery(encoder(files)["content"])

        served["identify_bytes"] = identify_bytes
    return {name: _checking(function, check) for name, function in served.items()}


def _checking(function: Any, check: Check) -> Any:
    @_taking(*function.input_signature)
    def signature(*inputs: tf.Tensor) -> Outputs:
        return function(*check(inputs, function.input_signature))

    return signature


def _unchecked(model: GroupModel) -> dict[str, Any]:
    example = model.example_spec
    is_picture = not model.takes_vectors and model.image_shape[-1] in (1, 3)

    @_taking(example)
    def encoder(examples: tf.Tensor) -> Outputs:
        return model.encode(examples)._asdict()

    @_taking(tf.TensorSpec((None,), tf.string, "image_bytes"))
    def encoder_bytes(files: tf.Tensor) -> Outputs:
        return encoder(decode_pictures(files, model.image_shape))

    served = {"encoder": encoder}
    if is_picture:
        served["encoder_bytes"] = encoder_bytes
    if model.POOLS:
        served["group_encoder"] = _group_encoder(model)
    if not (code_specs := model.decoder_specs):
        return served

    @_taking(*code_specs)
    def decoder(*codes: tf.Tensor) -> Outputs:
        return {example.name: model.decode(*codes)}

    @_taking(*code_specs)
    def decoder_bytes(*codes: tf.Tensor) -> Outputs:
        # Serving's REST interface sends an output as base64 only if its name ends in _bytes.
        return {"image_bytes": encode_pictures(decoder(*codes)["image"])}

    served["decoder"] = decoder
    if is_picture:
        served["decoder_bytes"] = decoder_bytes
    if model.swaps:
        served["swap"] = _swap(example, encoder, decoder)
    if model.sees_pictures:
        served |= _from_pictures(model, encoder)
    return served


def _group_encoder(model: GroupModel) -> Any:
    name = "features" if model.takes_vectors else "images"

    @_taking(
        tf.TensorSpec((None, None, *model.image_shape), model.example_spec.dtype, name),
        MASK,
    )
    def group_encoder(groups: tf.Tensor, mask: tf.Tensor) -> Outputs:
        return model.encode_groups(groups, mask)._asdict()

    return group_encoder


def _swap(example: tf.TensorSpec, encoder: Any, decoder: Any) -> Any:
    codes = ("content", "transformation")

    @_taking(*(tf.TensorSpec.from_spec(example, f"{code}_{example.name}") for code in codes))
    def swap(*sources: tf.Tensor) -> Outputs:
        return decoder(*(encoder(one)[code] for code, one in zip(codes, sources, strict=True)))

    return swap


def _from_pictures(model: GroupModel, encoder: Any) -> dict[str, Any]:
    """For a decoder that sees the content picture, which no client could join to the encoder."""
    content, posed = (
        tf.TensorSpec.from_spec(model.example_spec, f"{code}_image") for code in model.DECODES_FROM
    )
    group = tf.TensorSpec((None, *content.shape), tf.uint8, "content_images")

    @_taking(content, model.decoder_specs[1])
    def redraw(images: tf.Tensor, transformation: tf.Tensor) -> Outputs:
        return {"image": model.redraw(images, transformation)}

    @_taking(content, posed)
    def swap(images: tf.Tensor, poses: tf.Tensor) -> Outputs:
        return redraw(images, encoder(poses)["transformation"])

    @_taking(group, MASK, posed)
    def group_swap(groups: tf.Tensor, mask: tf.Tensor, poses: tf.Tensor) -> Outputs:
        images = model.nearest_in_pose(
            groups, transformation := encoder(poses)["transformation"], mask
        )
        return redraw(images, transformation)

    return {"redraw": redraw, "swap": swap, "group_swap": group_swap}


def _taking(*specs: tf.TensorSpec) -> Callable[[Callable[..., Outputs]], Any]:
    return tf.function(input_signature=specs, autograph=False)
