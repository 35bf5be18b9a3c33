"""A TFP distribution as plain data, so that a layer's prior survives `.keras` saving."""

import inspect
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp

# A stored file can name the classes of these alone, so loading one runs no other code.
FAMILIES = {
    "distribution": (tfp.distributions, tfp.distributions.Distribution),
    "bijector": (tfp.bijectors, tfp.bijectors.Bijector),
}


def to_config(value: Any) -> Any:
    for family, (module, base) in FAMILIES.items():
        if isinstance(value, base):
            name = type(value).__name__.lstrip("_")
            if not (hasattr(module, name) and type(value).__module__.startswith(tfp.__name__)):
                raise ValueError(
                    f"Expected a prior made of TFP's own classes, or a layer. Received: {name}"
                )
            parameters = {key: to_config(item) for key, item in _given(value).items()}
            return {"family": family, "name": name, "parameters": parameters}
    if isinstance(value, list | tuple):
        return [to_config(item) for item in value]
    if isinstance(value, tf.DType):
        return value.name
    if isinstance(value, np.ndarray | np.generic):
        value = tf.constant(value)
    return keras.saving.serialize_keras_object(value)


def _given(value: Any) -> dict[str, Any]:
    """Its arguments less the defaults, some of which are TFP's private functions."""
    defaults = inspect.signature(type(value).__init__).parameters
    return {
        key: item
        for key, item in value.parameters.items()
        if key not in defaults or item is not defaults[key].default
    }


def from_config(config: Any) -> Any:
    if isinstance(config, list):
        return [from_config(item) for item in config]
    if not (isinstance(config, dict) and "family" in config):
        return keras.saving.deserialize_keras_object(config)
    module, base = FAMILIES[config["family"]]
    kind = getattr(module, config["name"], None)
    if not (isinstance(kind, type) and issubclass(kind, base)):
        raise ValueError(f"Expected a TFP {config['family']}. Received: {config['name']!r}")
    return kind(**{key: from_config(item) for key, item in config["parameters"].items()})
