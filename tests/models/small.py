"""Small models, and a batch for them."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf.models import MODELS

SHAPE = (12, 10, 3)
IMAGES = np.random.default_rng(0).integers(256, size=(4, 3, *SHAPE), dtype=np.uint8)
MASK = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 1, 1]], bool)
BATCH = {"images": IMAGES, "mask": MASK}
DIMS = {"content_dims": 4, "transformation_dims": 2, "latent_dims": 5}


def matrix(names, kinds):
    """`names` as the rows of a costly test. By default it runs only on `kinds`."""
    full = pytest.mark.full_matrix
    return [pytest.param(name, marks=() if name in kinds else full) for name in names]


def batches_of(batch, steps=1):
    # Without autotuning, which can keep the end of an iterator waiting for a minute.
    options = tf.data.Options()
    options.autotune.enabled = False
    return tf.data.Dataset.from_tensors(batch).repeat(steps).with_options(options)


def small(name, **arguments):
    keras.utils.set_random_seed(0)
    dims = {
        option: size for option, size in DIMS.items() if option in MODELS[name].SETTINGS.declared()
    }
    return MODELS[name](SHAPE, seed=0, **dims, **arguments)


def linear_networks(*dims):
    """Networks that NumPy can follow, for codes of the given sizes."""
    keras.utils.set_random_seed(0)
    images, codes = keras.Input(SHAPE), [keras.Input((size,)) for size in dims]
    pixels = keras.layers.Flatten()(images)
    heads = [keras.layers.Dense(2 * size, use_bias=False)(pixels) for size in dims]
    joined = keras.layers.Concatenate()(codes) if len(dims) > 1 else codes[0]
    drawn = keras.layers.Reshape(SHAPE)(keras.layers.Dense(360, use_bias=False)(joined))
    if len(dims) == 1:
        (heads,), (codes,) = heads, codes
    return keras.Model(images, heads), keras.Model(codes, drawn)


def with_own_networks(name):
    """As a user would give them, and quick to trace."""
    keras.utils.set_random_seed(0)
    sizes = [DIMS[f"{code}_dims"] for code in MODELS[name].DECODES_FROM or ["content"]]
    images, codes = keras.Input(SHAPE), [keras.Input((size,)) for size in sizes]
    hidden = keras.layers.Dense(8, "tanh")(keras.layers.Flatten()(images))
    heads = [keras.layers.Dense(2 * size, name=f"head_{size}")(hidden) for size in sizes]
    drawn = keras.layers.Reshape(SHAPE)(keras.layers.Dense(360)(keras.ops.hstack(codes)))
    if len(sizes) == 1:
        (heads,), (codes,) = heads, codes
    networks = keras.Model(images, heads), keras.Model(codes, drawn)
    return small(name, networks=networks if MODELS[name].DECODES_FROM else networks[:1])
