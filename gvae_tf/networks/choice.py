"""Makes the networks that a model names, and checks those that a user gives it."""

from collections.abc import Mapping
from typing import Any

import keras

from gvae_tf.config.networks import DECODERS, ENCODERS
from gvae_tf.config.settings import Part
from gvae_tf.networks import dense
from gvae_tf.networks.grids import ImageShape
from gvae_tf.networks.scaling import PixelFormat

# Loading them all registers their layers, which a stored model names.
_MAKERS = {part: part.load() for part in (*ENCODERS.values(), *DECODERS.values())}


def chosen_networks(
    networks: Any,
    pixels: PixelFormat,
    drawn_shape: ImageShape,
    encoded: Mapping[str, int],
    decoded: Mapping[str, int],
    options: Mapping[str, Any],
) -> tuple[keras.Model, Any]:
    """An encoder to codes of the sizes `encoded`; and a decoder, or None if none is `decoded`."""
    count, unused = 1 + bool(decoded), set(options)
    if not isinstance(networks, tuple | list):
        networks = [networks] * (count if isinstance(networks, str) else 1)
    if len(networks) != count or not all(isinstance(one, str | keras.Layer) for one in networks):
        kinds = ", ".join("None" if one is None else type(one).__name__ for one in networks)
        expected = "(encoder, decoder)" if decoded else "(encoder,)"
        raise ValueError(
            f"Expected as networks a name, or {expected} of Keras models. Received: ({kinds})"
        )

    def made(name: Any, catalogue: Mapping[str, Part], for_vectors: Any, *shapes: Any) -> Any:
        if not isinstance(name, str):
            return name
        if name not in catalogue:
            raise ValueError(f"Expected networks in {sorted(catalogue)}. Received: {name!r}")
        part = catalogue[name]
        unused.difference_update(part.settings.declared())
        make = for_vectors if len(pixels.shape) == 1 else _MAKERS[part]
        return make(*shapes, part.settings.of(options))

    encoder, decoder = made(networks[0], ENCODERS, dense.encoder, pixels, [*encoded.values()]), None
    what = f"an encoder to the means and log variances of {' and '.join(encoded)}"
    _check(encoder, what, [(None, *pixels.shape)], [(None, 2 * n) for n in encoded.values()])
    if decoded:
        decoder = made(networks[1], DECODERS, dense.decoder, drawn_shape, [*decoded.values()])
        what = f"a decoder from {' and '.join(decoded)}"
        _check(decoder, what, [(None, n) for n in decoded.values()], [(None, *drawn_shape)])
    if unused:
        raise ValueError(f"Expected options of the model or its networks. Received: {min(unused)}")
    return encoder, decoder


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
