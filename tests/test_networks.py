import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import signal

from gvae_tf.config.networks import EncoderSettings
from gvae_tf.networks import paper
from gvae_tf.networks.batch_norm import BatchNorm
from gvae_tf.networks.grids import FromPatches, ToPatches
from gvae_tf.networks.scaling import PixelFormat

RANDOM = np.random.default_rng(0)


def papers_convolution(image, kernel):
    """5x5, stride 2, and two zeros on each side."""
    padded = np.pad(image, ((2, 2), (2, 2), (0, 0)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))[::2, ::2]
    return np.einsum("rcixy,xyio->rco", windows, kernel)


def papers_transposed_convolution(grid, kernel):
    """6x6, stride 2, and a crop of 2. The kernel is `[6, 6, outputs, inputs]`."""
    spread = np.zeros((2 * len(grid) - 1, 2 * grid.shape[1] - 1, grid.shape[2]))
    spread[::2, ::2] = grid
    planes = [
        signal.fftconvolve(spread, one, axes=(0, 1)).sum(2) for one in kernel.transpose(2, 0, 1, 3)
    ]
    return np.dstack(planes)[2:-2, 2:-2]


def relu(values):
    return np.maximum(values, 0)


@pytest.mark.parametrize("shape", [(16, 24, 3), (13, 18, 1)])
def test_the_paper_encoder_is_the_papers_function_of_reordered_weights(shape):
    encoder, image = (
        paper.encoder(PixelFormat(shape, 128, 64), [4], EncoderSettings()),
        RANDOM.integers(256, size=shape),
    )
    weights = [10 * weight for weight in encoder.get_weights()]
    encoder.set_weights(weights)
    outputs = []
    # Keras lists the two towers' weights by depth.
    for *kernels, first, last in (weights[0::2], weights[1::2]):
        grid = (image - 128) / 64
        for kernel in kernels:
            grid = relu(papers_convolution(grid, kernel[::-1, ::-1]))
        outputs.append(
            relu(grid.ravel() @ first.reshape(*grid.shape, -1)[::-1, ::-1].reshape(len(first), -1))
            @ last
        )
    np.testing.assert_allclose(
        encoder(image[None])[0], np.hstack([outputs[1], outputs[0] / 2]), atol=1e-3
    )


def test_the_paper_decoder_is_the_papers_function_of_reordered_weights():
    decoder, code = paper.decoder((16, 24, 3), [4], None), RANDOM.normal(size=4)
    decoder.set_weights([10 * weight for weight in decoder.get_weights()])
    first, second, *kernels, sub_pixel = decoder.get_weights()
    grid = relu(relu(code @ first) @ second).reshape(2, 3, 64)
    for kernel in kernels:
        grid = relu(papers_transposed_convolution(grid, kernel))
    last = sub_pixel[::-1, ::-1].reshape(3, 3, 64, 2, 2, 3).transpose(0, 3, 1, 4, 5, 2)
    expected = papers_transposed_convolution(grid, last.reshape(6, 6, 3, 64))
    np.testing.assert_allclose(decoder(code[None])[0], expected, atol=1e-4)


def test_patches_are_tensorflows():
    grid = RANDOM.normal(size=(2, 8, 12, 3)).astype(np.float32)
    patches = ToPatches(4)(grid)
    np.testing.assert_array_equal(patches, tf.nn.space_to_depth(grid, 4))
    np.testing.assert_array_equal(FromPatches(4)(patches), grid)


@pytest.mark.parametrize("shape", [(3, 5), (2, 3, 4, 5)])
def test_batch_norm_is_keras_own(shape):
    values, results = tf.constant(RANDOM.normal(2, 3, shape), tf.float32), []
    for layer in (BatchNorm(), keras.layers.BatchNormalization(momentum=0.9)):
        with tf.GradientTape() as tape:
            tape.watch(values)
            outputs = tf.sin(layer(values, training=True))
        gradients = tape.gradient(outputs, [values, layer.gamma.value, layer.beta.value])
        results.append([outputs, *gradients, *layer.get_weights(), layer(values)])
    for ours, expected in zip(*results, strict=True):
        np.testing.assert_allclose(ours, expected, atol=1e-4)
