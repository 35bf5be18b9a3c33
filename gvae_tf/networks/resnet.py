"""The first layers of ResNet-18 (He et al. 2016), whose features a perceptual loss compares."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import safetensors
import tensorflow as tf

from gvae_tf.errors import UserError
from gvae_tf.networks.dinov2 import PIXEL_MEAN, PIXEL_STDDEV
from gvae_tf.networks.hub import WEIGHTS, folder_with
from gvae_tf.networks.inventory import name_by_place
from gvae_tf.networks.scaling import standardised

BATCH_NORM_EPSILON = 1e-5


class FoldedConvolution(keras.layers.Layer):
    """With its batch normalisation folded in. `originals` name both in timm's file."""

    def __init__(
        self, originals: tuple[str, str], side: int, inputs: int, outputs: int, stride: int
    ) -> None:
        super().__init__(trainable=False)
        self.originals, self.stride = originals, stride
        self.kernel = self.add_weight((side, side, inputs, outputs), "zeros", name="kernel")
        self.bias = self.add_weight((outputs,), "zeros", name="bias")
        self.built = True

    def call(self, grid: tf.Tensor) -> tf.Tensor:
        padding = "SAME" if self.stride == 1 else _on_each_side(self.kernel.shape[0] // 2)
        return tf.nn.bias_add(tf.nn.conv2d(grid, self.kernel, self.stride, padding), self.bias)


@keras.saving.register_keras_serializable("gvae_tf")
class ResNetStart(keras.layers.Layer):
    """From pixels of 0 to 255, grey or in colour, to the features after the stem and after each of
    the first two stages."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "trainable": False, "autocast": False})
        self.stem = FoldedConvolution(("conv1", "bn1"), 7, 3, 64, 2)
        self.stages = [
            [_block("layer1.0", 64, 64), _block("layer1.1", 64, 64)],
            [_block("layer2.0", 64, 128), _block("layer2.1", 128, 128)],
        ]
        name_by_place(self)
        self.built = True

    def call(self, pixels: tf.Tensor) -> list[tf.Tensor]:
        features = [tf.nn.relu(self.stem(standardised(pixels, PIXEL_MEAN, PIXEL_STDDEV)))]
        # The features are never negative, so a margin of zeros changes no maximum.
        grid = tf.nn.max_pool2d(tf.pad(features[0], _on_each_side(1)), 3, 2, "VALID")
        for stage in self.stages:
            for first, second, *shortcut in stage:
                kept = shortcut[0](grid) if shortcut else grid
                grid = tf.nn.relu(second(tf.nn.relu(first(grid))) + kept)
            features.append(grid)
        return features

    def convolutions(self) -> Iterator[FoldedConvolution]:
        yield self.stem
        yield from (one for stage in self.stages for block in stage for one in block)


def load_resnet(name: str) -> ResNetStart:
    """`name` is a value of `--perceptual`. The tensors have the names of timm and torchvision."""
    network, path = ResNetStart(), folder_with((WEIGHTS,), name, "perceptual") / WEIGHTS
    try:
        with safetensors.safe_open(path, "numpy") as file:
            for layer in network.convolutions():
                convolution, norm = layer.originals
                parts = "weight", "bias", "running_mean", "running_var"
                gain, shift, mean, variance = (file.get_tensor(f"{norm}.{part}") for part in parts)
                scale = gain / np.sqrt(np.float32(variance) + BATCH_NORM_EPSILON)
                kernel = file.get_tensor(f"{convolution}.weight").transpose(2, 3, 1, 0)
                layer.set_weights([kernel * scale, shift - mean * scale])
        if not all(np.isfinite(weight).all() for weight in network.get_weights()):
            raise ValueError("a weight is not finite")
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise UserError(
            f"{path} is damaged, or is no ResNet-18: replace it, or give --perceptual=none."
        ) from error
    return network


def _block(name: str, inputs: int, outputs: int) -> list[FoldedConvolution]:
    stride = outputs // inputs
    block = [
        FoldedConvolution((f"{name}.conv1", f"{name}.bn1"), 3, inputs, outputs, stride),
        FoldedConvolution((f"{name}.conv2", f"{name}.bn2"), 3, outputs, outputs, 1),
    ]
    if stride > 1:
        originals = f"{name}.downsample.0", f"{name}.downsample.1"
        block.append(FoldedConvolution(originals, 1, inputs, outputs, stride))
    return block


def _on_each_side(margin: int) -> list[list[int]]:
    return [[0, 0], [margin] * 2, [margin] * 2, [0, 0]]
