"""The decoder that sees pictures, and the network of the perceptual loss."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

from gvae_tf.errors import UserError
from gvae_tf.models.sharpener import PERCEIVED_EVERY, Sharpener
from gvae_tf.networks.inventory import computing_in
from gvae_tf.networks.resnet import load_resnet
from gvae_tf.networks.unet import Sources, UNet
from tests.models.small import BATCH, IMAGES, MASK
from tests.swaps.made_up import seeing_model, write_resnet

POSES = np.random.default_rng(0).normal(size=(4, 2)).astype(np.float32)


@pytest.fixture(scope="module")
def model():
    return seeing_model()


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    return write_resnet(tmp_path_factory.mktemp("resnet"))


def numpy_features(folder, image):
    weights = load_file(f"{folder}/model.safetensors")

    def windows(grid, side, stride):
        padded = np.pad(grid, [[side // 2] * 2] * 2 + [[0, 0]])
        return sliding_window_view(padded, (side, side), (0, 1))[::stride, ::stride]

    def layer(grid, convolution, norm, stride=1):
        kernel = weights[f"{convolution}.weight"]
        grid = np.tensordot(windows(grid, kernel.shape[-1], stride), kernel, [(2, 3, 4), (1, 2, 3)])
        grid = (grid - weights[f"{norm}.running_mean"]) / np.sqrt(
            weights[f"{norm}.running_var"] + 1e-5
        )
        return grid * weights[f"{norm}.weight"] + weights[f"{norm}.bias"]

    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    features = [layer(pixels, "conv1", "bn1", 2).clip(0)]
    grid = windows(features[0], 3, 2).max(axis=(3, 4))
    for name in ("layer1.0", "layer1.1", "layer2.0", "layer2.1"):
        halves = name == "layer2.0"
        kept = layer(grid, f"{name}.downsample.0", f"{name}.downsample.1", 2) if halves else grid
        hidden = layer(grid, f"{name}.conv1", f"{name}.bn1", 1 + halves).clip(0)
        features.append(grid := (layer(hidden, f"{name}.conv2", f"{name}.bn2") + kept).clip(0))
    return features[::2]


def test_the_perceptual_loss_is_the_relative_distance_of_three_layers(model, resnet):
    sharpener = Sharpener.around(model, load_resnet(resnet), seed=0)
    truths, drawn = np.float32(IMAGES[0]), np.float32(IMAGES[1])
    layers = zip(*(numpy_features(resnet, one[-1]) for one in (truths, drawn)), strict=True)
    expected = sum(np.abs(theirs - ours).mean() / theirs.mean() for theirs, ours in layers)
    terms = sharpener.compared(tf.constant(truths), model.standardised(drawn))
    np.testing.assert_allclose(terms["perceptual"], [0, 0, PERCEIVED_EVERY * expected], rtol=1e-3)
    assert len(sharpener.trainable_weights) == len(model.trainable_weights)


def test_damaged_weights_are_refused(tmp_path):
    with pytest.raises(UserError, match="give --perceptual a folder"):
        load_resnet(str(tmp_path))
    (tmp_path / "model.safetensors").write_text("no weights")
    with pytest.raises(UserError, match="no ResNet-18"):
        load_resnet(str(tmp_path))


@pytest.mark.parametrize("shape", [(8, 8, 1), (28, 252, 3), (128, 128, 3), (256, 256, 1)])
def test_it_draws_at_any_size(shape):
    decoder = UNet(shape, 4, 2, width=8)
    drawn = decoder.draw(POSES[:3], Sources(tf.zeros((2, *shape)), POSES[:2]), tf.ones((1, 4)))
    assert drawn.shape == (3, *shape)


def test_a_swap_depends_on_its_own_picture_and_pose_and_not_on_the_content_code(model):
    drawn = np.int32(model.redraw(IMAGES[:, 0], POSES))
    np.testing.assert_allclose(model.redraw(IMAGES[2:3, 0], POSES[2:3]), drawn[2:3], atol=1)
    assert np.abs(model.redraw(IMAGES[:, 1], POSES) - drawn).max() > 5
    assert np.abs(model.redraw(IMAGES[:, 0], 5 * POSES) - drawn).max() > 5
    twin = model.copy()
    twin.decoder.code_style.kernel.assign(-twin.decoder.code_style.kernel)
    np.testing.assert_array_equal(twin.redraw(IMAGES[:, 0], POSES), drawn)


def test_of_several_pictures_it_takes_the_nearest_in_pose_that_is_no_padding(model):
    own = model.encode(IMAGES[:, 1]).transformation
    np.testing.assert_array_equal(model.redraw(IMAGES, own), model.redraw(IMAGES[:, 1], own))
    expected = IMAGES[np.arange(4), np.where(MASK[:, 1], 1, 0)]
    np.testing.assert_array_equal(model.redraw(IMAGES, own, MASK), model.redraw(expected, own))


def test_a_keras_file_keeps_it(model, tmp_path):
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded.redraw(IMAGES, POSES), model.redraw(IMAGES, POSES))


@pytest.mark.full_matrix
def test_a_step_compiles_in_bfloat16_as_on_a_gpu(model, resnet):
    sharpener = Sharpener.around(model, load_resnet(resnet), seed=0)

    @tf.function(jit_compile=True, autograph=False)
    def gradients(batch):
        with tf.GradientTape() as tape:
            sharpener(batch, training=False)
            loss = sum(sharpener.losses)
        return tape.gradient(loss, model.decoder.trainable_weights)

    with computing_in("mixed_bfloat16", model.networks):
        assert all(0 < np.abs(one).sum() < np.inf for one in gradients(BATCH))
