"""Encoders and decoders as Functional models.

An encoder maps standardised images `[N, H, W, C]` to `[content, transformation]`, each as means
followed by log variances. A decoder maps `[content, transformation]` codes to standardised images.
Given no `transformation_dims`, they are networks of one code, with a tensor in place of each list.
"""

from collections.abc import Callable
from typing import NamedTuple

import keras

from gvae_tf.networks import conv, dense, fast, paper
from gvae_tf.networks.shapes import ImageShape


class Family(NamedTuple):
    encoder: Callable[..., keras.Model]
    decoder: Callable[..., keras.Model]


NETWORKS = {
    "fast": Family(fast.encoder, fast.decoder),
    "paper": Family(paper.encoder, paper.decoder),
    "conv": Family(conv.encoder, conv.decoder),
}


def family(name: str, image_shape: ImageShape) -> Family:
    """Vectors get dense networks, whatever the name."""
    if name not in NETWORKS:
        raise ValueError(f"Expected networks in {sorted(NETWORKS)}. Received: {name!r}")
    return Family(dense.encoder, dense.decoder) if len(image_shape) == 1 else NETWORKS[name]
