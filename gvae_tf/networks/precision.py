"""Changes what a built model computes in. Its weights stay float32."""

import contextlib
from collections.abc import Iterable, Iterator

import keras

# Any other policy, such as a quantised one, goes with its weights.
INTERCHANGEABLE = ("float32", "mixed_float16", "mixed_bfloat16")


@contextlib.contextmanager
def computing_in(policy: str, networks: Iterable[keras.Model]) -> Iterator[None]:
    """Gives the layers of `networks` the dtype policy. Functions traced meanwhile keep it."""
    before = [
        (layer, layer.dtype_policy)
        for network in networks
        # `layers` would stop at a user's layer that holds others.
        for layer in network._flatten_layers()
        if layer.dtype_policy.name in INTERCHANGEABLE
    ]
    for layer, _ in before:
        layer.dtype_policy = policy
    try:
        yield
    finally:
        for layer, own in before:
            layer.dtype_policy = own
