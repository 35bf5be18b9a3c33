"""The layers and variables of a model, under names that are the same in every process."""

import collections
import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import keras

from gvae_tf.keras_private import TRACKING_ATTRIBUTES

# Any other policy, such as a quantised one, goes with its weights.
INTERCHANGEABLE = ("float32", "mixed_float16", "mixed_bfloat16")


def named_layers(root: keras.Layer) -> dict[str, keras.Layer]:
    """By path, such as `encoder/Dense_2/`. The path of `root` is empty.

    Keras numbers its own names through the whole process, so these are made of attributes and,
    within a Functional or Sequential model, of classes.
    """
    found: dict[int, tuple[str, keras.Layer]] = {}

    def visit(path: str, value: Any) -> None:
        if isinstance(value, keras.Layer) and id(value) not in found:
            found[id(value)] = path, value
            for name, inner in _inside(value):
                visit(f"{path}{name}/", inner)
        elif isinstance(value, list | tuple | dict):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                visit(f"{path}{key}/", item)

    visit("", root)
    return dict(found.values())


def named_variables(root: keras.Layer, kind: str = "variables") -> dict[str, keras.Variable]:
    """Weights and random state, or the `"weights"` alone, each under its innermost layer."""
    found: dict[int, tuple[str, keras.Variable]] = {}
    for path, layer in sorted(named_layers(root).items(), key=lambda pair: -pair[0].count("/")):
        own = [variable for variable in getattr(layer, kind) if id(variable) not in found]
        names = _numbered(re.sub(r"^variable_\d+$", "variable", one.name) for one in own)
        found |= {id(one): (path + name, one) for name, one in zip(names, own, strict=True)}
    return dict(sorted(found.values(), key=lambda pair: pair[0]))


def name_by_place(root: keras.Layer) -> None:
    """Names the layers inside `root` alike in every process. TensorFlow orders a sum of gradients
    by the names, so a resumed run would otherwise round differently from an unbroken one."""
    for place, layer in enumerate(named_layers(root).values()):
        layer.name = layer.name if layer is root else f"part_{place}"


def assign(root: keras.Layer, tensors: Mapping[str, Any], prefix: str) -> dict[str, keras.Variable]:
    """Gives each variable the tensor of its name after `prefix`. Returns those that none fits."""
    missing = {}
    for name, variable in named_variables(root).items():
        if (value := tensors.get(prefix + name)) is not None and value.shape == tuple(
            variable.shape
        ):
            variable.assign(value)
        else:
            missing[name] = variable
    return missing


@contextlib.contextmanager
def computing_in(policy: str, networks: Iterable[keras.Model]) -> Iterator[None]:
    """Gives the layers of `networks` the dtype policy. Functions traced meanwhile keep it, and the
    weights stay float32."""
    before = [
        (layer, layer.dtype_policy)
        for network in networks
        for layer in named_layers(network).values()
        if layer.dtype_policy.name in INTERCHANGEABLE
    ]
    for layer, _ in before:
        layer.dtype_policy = policy
    try:
        yield
    finally:
        for layer, own in before:
            layer.dtype_policy = own


def _inside(layer: keras.Layer) -> Iterable[tuple[str, Any]]:
    if isinstance(layer, keras.Function | keras.Sequential):
        classes = _numbered(type(inner).__name__ for inner in layer.layers)
        return zip(classes, layer.layers, strict=True)
    # Keras's and TensorFlow's own lists of the same layers would give them their places as names.
    holders = keras.Layer, list, tuple, dict
    attributes = [pair for pair in vars(layer).items() if isinstance(pair[1], holders)]
    return sorted(attributes, key=lambda pair: pair[0].startswith(TRACKING_ATTRIBUTES))


def _numbered(names: Iterable[str]) -> Iterator[str]:
    counts: collections.Counter[str] = collections.Counter()
    for name in names:
        yield f"{name}_{counts[name]}" if counts[name] else name
        counts[name] += 1
