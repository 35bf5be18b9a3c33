"""Checks the networks that a user gives a model, before anything is trained."""

from collections.abc import Mapping
from typing import Any

import keras

from gvae_tf.networks.shapes import ImageShape


def checked_networks(
    networks: Any, image_shape: ImageShape, dims: Mapping[str, int], decodes: bool
) -> tuple[keras.Model, ...]:
    """`(encoder, decoder)`, or `(encoder,)` unless the model `decodes`. `dims` are the codes'."""
    given = tuple(networks) if isinstance(networks, tuple | list) else (networks,)
    if len(given) != 1 + decodes or not all(isinstance(one, keras.Layer) for one in given):
        kinds = ", ".join("None" if one is None else type(one).__name__ for one in given)
        expected = "(encoder, decoder)" if decodes else "(encoder,)"
        raise ValueError(
            f"Expected as networks a name, or {expected} of Keras models. Received: ({kinds})"
        )
    images = [(None, *image_shape)]
    codes = [(None, size) for size in dims.values()]
    gaussians = [(None, 2 * size) for size in dims.values()]
    names = " and ".join(dims)
    _check(given[0], f"an encoder to the means and log variances of {names}", images, gaussians)
    if decodes:
        _check(given[1], f"a decoder from {names}", codes, images)
    return given


def _check(network: keras.Layer, what: str, takes: list[Any], gives: list[Any]) -> None:
    expected = f"Expected {what}, which maps {takes} to {gives}."
    try:
        inputs, outputs = network.inputs, network.outputs
    except AttributeError:
        inputs = outputs = None
    if not inputs or not _fit([one.shape for one in inputs], takes, exactly=True):
        # Only a call tells the shapes of a subclassed model, or of one that takes any size.
        symbols = [keras.KerasTensor(shape) for shape in takes]
        try:
            outputs = keras.tree.flatten(network(symbols if len(symbols) > 1 else symbols[0]))
        except (ValueError, TypeError, RuntimeError) as error:
            own = f"takes {[one.shape for one in inputs]}" if inputs else "fails on that input"
            raise ValueError(f"{expected} Received: one that {own}") from error
    if not _fit(received := [one.shape for one in outputs], gives, exactly=False):
        raise ValueError(f"{expected} Received: one that gives {received}")


def _fit(shapes: list[Any], wanted: list[Any], exactly: bool) -> bool:
    """Unless `exactly`, a size that is not known before the first batch fits any."""
    return list(map(len, shapes)) == list(map(len, wanted)) and all(
        size == right or (size is None and not exactly)
        for shape, other in zip(shapes, wanted, strict=True)
        for size, right in zip(shape[1:], other[1:], strict=True)
    )
