import keras
import numpy as np
import pytest

from gvae_tf.layers import ClassLeak, ClassSpread, Contrast
from tests.models.small import BATCH, IMAGES, MASK, linear_networks, small

CLASS_IDS = np.array([0, 1, 0, 2])
WEIGHTS = {"contrast_weight": 2.0, "altered_contrast_weight": 3.0, "class_spread_weight": 5.0}


def test_the_loss_is_gvaes_bound_for_784_values_and_the_contrastive_terms():
    model = small("contrastive_gvae", networks=linear_networks(4, 2), **WEIGHTS)
    terms = model({**BATCH, "class_id": CLASS_IDS})
    loss = float(sum(model.losses))
    for name, values in small("gvae", networks=linear_networks(4, 2))(BATCH).items():
        np.testing.assert_allclose(terms[name], values, rtol=1e-6)

    codes = model.encode(IMAGES.reshape(12, *IMAGES.shape[2:]))
    for name, layer, code in (
        ("contrast", Contrast(temperature=0.05), codes.content),
        ("class_spread", ClassSpread(), codes.content),
        ("leak", ClassLeak(), codes.transformation),
    ):
        expected = layer(code.numpy().reshape(4, 3, -1), CLASS_IDS, MASK)
        np.testing.assert_allclose(terms[name], expected, rtol=1e-4, atol=1e-6)
    weights = (784 / 360, 0.02, 1, 2, 3, 5, 1000)
    means = [np.mean(terms[name]) for name in model.TERMS]
    assert loss == pytest.approx(np.dot(weights, means), rel=1e-5)


@pytest.mark.parametrize("alike", [True, False])
def test_small_classes_pay_for_a_leak_but_earn_nothing_by_lying_apart(alike):
    """Either each group repeats a picture of its own, or all have the same three."""
    images = np.broadcast_to(IMAGES[:, :1] if alike else IMAGES[:1], IMAGES.shape)
    leak = small("contrastive_gvae")({"images": images, "class_size": np.array([24, 23, 2, 99])})[
        "leak"
    ]
    assert np.sign(leak).tolist() == ([1, 1, 1, 1] if alike else [-1, 0, 0, -1])


def test_the_rival_has_the_same_terms_and_no_decoder():
    encoder, decoder = linear_networks(4, 2)
    content_alone = keras.Model(encoder.input, encoder.outputs[0])
    full = small("contrastive_gvae", networks=(encoder, decoder), **WEIGHTS)(BATCH)
    rival = small("contrastive", networks=(content_alone,), **WEIGHTS)
    terms = rival(BATCH)
    for name, values in terms.items():
        np.testing.assert_allclose(values, full[name], rtol=1e-5)
    means = [np.mean(terms[name]) for name in rival.TERMS]
    assert float(sum(rival.losses)) == pytest.approx(np.dot((2, 3, 5), means), rel=1e-5)
    assert not hasattr(rival, "decode")


@pytest.mark.parametrize("name", ["contrastive_gvae", "contrastive"])
def test_a_batch_of_one_class_is_not_contrasted_even_when_spliced(name):
    terms = small(name, splice_share=1.0)({**BATCH, "class_id": np.zeros(4, int)})
    assert not np.any([terms[name] for name in ("contrast", "altered_contrast", "class_spread")])
