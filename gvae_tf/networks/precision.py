"""Changes what a built model computes in. Its weights stay float32."""

import contextlib
from collections.abc import Iterable, Iterator

import keras


@contextlib.contextmanager
def computing_in(policy: str, networks: Iterable[keras.Model]) -> Iterator[None]:
    """Gives all layers of `networks` the dtype policy. Functions traced meanwhile keep it."""
    before = [(layer, layer.dtype_policy) for network in networks for layer in _within(network)]
    for layer, _ in before:
        layer.dtype_policy = policy
    try:
        yield
    finally:
        for layer, own in before:
            layer.dtype_policy = own


def _within(network: keras.Model) -> Iterator[keras.layers.Layer]:
    # `layers` stops at a user's layer that holds others.
    return iter(network._flatten_layers())
