"""Encoders and decoders that are chosen apart, at their own sizes and scales."""

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

from gvae_tf import GVAE, pipeline
from gvae_tf.config import Run
from gvae_tf.data import GroupedImages
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.errors import UserError
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import draw_pictures, mosaic
from gvae_tf.evaluation.swap_error import swap_error
from gvae_tf.networks.scaling import resized
from gvae_tf.serving import write_litert
from gvae_tf.serving.signatures import signatures
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory

IMAGES = np.random.default_rng(0).integers(256, size=(12, 32, 24, 3), dtype=np.uint8)
DATA = GroupedImages(IMAGES, np.arange(12) // 3, poses=(np.arange(12) % 3).astype(str))
DARKER = GroupedImages(IMAGES // 2, DATA.class_ids)


@pytest.mark.parametrize("size", [(16, 12), (7, 5), (50, 40)])
def test_resizing_is_pillows_triangle_filter(size):
    plane = IMAGES[0, ..., 0].astype(np.float32)
    expected = Image.fromarray(plane).resize(size[::-1], Image.Resampling.BILINEAR)
    ours = resized(plane[None, ..., None], (*size, 1))
    np.testing.assert_allclose(ours[0, ..., 0], expected, atol=1e-3)


def test_each_network_has_its_own_name_options_and_size(tmp_path):
    flags = {"encoder": "conv", "encoder_width": 6, "encoder_size": 16, "decoder_size": 8}
    settings = Run.of({"dataset": "arrays", "decoder_width": 10, **flags})
    model = new_model(settings, DATA, RunDirectory(""))
    convolution = model.encoder.layers[2]
    assert (convolution.input.shape, convolution.filters) == ((None, 16, 12, 3), 6)
    assert (10, 8 * 8 * 3) in [weight.shape for weight in model.decoder.weights]

    swap = signatures(model)["swap"]
    assert swap.input_signature[0].shape == (None, 32, 24, 3)
    assert swap(IMAGES[:2], IMAGES[2:4])["image"].shape == (2, 8, 6, 3)
    step = tf.function(lambda groups: model(groups)["reconstruction"], jit_compile=True)
    assert 144 * np.log(2 * np.pi) / 2 < step(IMAGES[:, None]).numpy().min() < 2 * 144
    coder = Coder(model)
    codes = coder.encode(IMAGES)
    assert swap_error(coder, DATA, codes) == pytest.approx(np.var(IMAGES / 255), rel=0.3)
    assert mosaic(draw_pictures(coder, DATA, DATA, codes)["unseen_swaps"]).shape == (86, 86, 3)
    encoder = Interpreter(str(write_litert(model, tmp_path)[0])).get_signature_runner("encoder")
    np.testing.assert_allclose(encoder(image=IMAGES)["content"], codes.content, atol=1e-3)


def test_an_option_of_neither_network_is_refused():
    with pytest.raises(ValueError, match="Received: decoder_width"):
        GVAE((8, 8, 1), networks=("fast", "paper"), decoder_width=4)


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    run = RunDirectory(tmp_path_factory.mktemp("earlier"))
    settings = Run.of({"dataset": "arrays", "model": "beta_vae", "encoder": "conv", "steps": 2})
    pipeline.train(settings, run, from_arrays(IMAGES, DATA.class_ids, None, None))
    return run


def heir(earlier, **flags):
    flags = {"dataset": "arrays", "init_from": earlier.path, "init_part": "encoder", **flags}
    return new_model(Run.of({"encoder": "conv", "content_dims": 16} | flags), DARKER, earlier)


@pytest.mark.parametrize("model", ["info_vae", "contrastive", "contrastive_gvae"])
def test_the_encoder_alone_gives_the_same_content_in_another_model(earlier, model):
    (source, _), new = earlier.load_model(), heir(earlier, model=model, decoder="paper")
    np.testing.assert_allclose(new.encode(IMAGES).content, source.encode(IMAGES).content, atol=1e-5)
    if model == "info_vae":
        assert new.pixel_mean == pytest.approx(source.pixel_mean / 2, abs=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"model": "beta_vae", "encoder": "fast"}, "has --encoder=conv"),
        ({"model": "beta_vae", "encoder_size": 16}, "has --encoder_size=None"),
        ({"model": "contrastive_gvae", "content_dims": 8}, "has --content_dims=16"),
        ({"model": "contrastive_gvae", "init_part": "all"}, "or --init_part=encoder"),
        ({"init_from": None}, "give --init_from"),
    ],
)
def test_an_encoder_that_does_not_fit_is_refused(earlier, flags, message):
    with pytest.raises(UserError, match=message):
        heir(earlier, **flags)
