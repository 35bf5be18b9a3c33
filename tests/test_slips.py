"""Natural slips with the layers and the models give a result, or an error that explains."""

import keras
import numpy as np
import pytest

from gvae_tf import layers
from tests.models.small import BATCH, IMAGES, MASK, SHAPE, linear_networks, small

CODES = np.random.default_rng(0).normal(size=(4, 3, 6)).astype(np.float32)
FLAT = CODES.reshape(12, 6)
PAIR_LOSSES = [layers.Contrast, layers.ClassSpread, layers.ClassLeak]
OF_GROUPS = [*PAIR_LOSSES, layers.MeanPooling, layers.ProductPooling, lambda: layers.NestedBlock(2)]


@pytest.mark.parametrize("layer", PAIR_LOSSES)
def test_flat_codes_with_their_classes_cost_what_their_groups_do(layer):
    flat = layer()(FLAT, np.arange(4).repeat(3), mask=MASK.ravel())
    grouped = layer()(CODES, mask=MASK)
    np.testing.assert_allclose(np.reshape(flat, (4, 3)).sum(axis=1), grouped, atol=1e-4)
    with pytest.raises(ValueError, match=r"Expected class_ids of shape \(4,\).*\(12,\)"):
        layer()(CODES, np.arange(4).repeat(3))


@pytest.mark.parametrize("layer", OF_GROUPS)
def test_flat_codes_do_not_pass_for_groups(layer):
    with pytest.raises(ValueError, match=r"Expected the shape \[groups, members.*\(12, 6\)"):
        layer()(FLAT)


@pytest.mark.parametrize("layer", [*OF_GROUPS, layers.KLDivergence])
def test_a_mask_is_not_broadcast(layer):
    with pytest.raises(ValueError, match=r"Expected a mask of shape \(4, 3\).*\(1, 3\)"):
        layer()(CODES, mask=MASK[:1])


@pytest.mark.parametrize("layer", [layers.Sampling, layers.KLDivergence, layers.MeanPooling])
def test_an_odd_size_is_no_gaussian(layer):
    with pytest.raises(ValueError, match=r"as many log variances.*\(4, 3, 5\)"):
        layer()(CODES[..., :5])


def test_a_model_takes_no_mask_of_another_shape():
    model = small("gvae", networks=linear_networks(4, 2))
    with pytest.raises(ValueError, match=r"Expected a mask of shape \(4, 3\).*\(3, 4\)"):
        model({**BATCH, "mask": MASK.T})
    with pytest.raises(ValueError, match="Expected a mask"):
        model.encode_groups(IMAGES, MASK[0])


@pytest.mark.parametrize(
    ("model", "networks", "message"),
    [
        ("gvae", lambda e, d: (e, None), r"\(encoder, decoder\).*Received: \(Functional, None\)"),
        ("gvae", lambda e, d: e, r"Received: \(Functional\)"),
        ("gvae", lambda e, d: None, r"Received: \(None\)"),
        ("contrastive", lambda e, d: (e, d), r"\(encoder,\)"),
        ("gvae", lambda e, d: (d, e), r"an encoder.*takes \[\(None, 4\), \(None, 2\)\]"),
        ("beta_vae", lambda e, d: (e, d), r"to \[\(None, 8\)\].*gives \[\(None, 8\), \(None, 4"),
        ("gvae", lambda e, d: linear_networks(2, 1), r"log variances.*gives \[\(None, 4\)"),
        ("gvae", lambda e, d: (e, linear_networks(2, 4)[1]), r"a decoder.*takes \[\(None, 2\)"),
        ("gvae", lambda e, d: (e, keras.layers.Concatenate()), r"a decoder.*gives \[\(None, 6\)"),
    ],
)
def test_networks_that_do_not_fit_are_refused_at_once(model, networks, message):
    with pytest.raises(ValueError, match=message):
        small(model, networks=networks(*linear_networks(4, 2)))


def test_a_lone_unbuilt_encoder_serves_the_model_without_a_decoder():
    encoder = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(8)])
    model = small("contrastive", networks=encoder)
    assert model.weights[0].shape == (np.prod(SHAPE), 8)
    assert model.encode(IMAGES[0]).content.shape == (3, 4)
