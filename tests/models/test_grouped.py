import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from gvae_tf import GVAE, layers
from tests import reference
from tests.models.small import BATCH, IMAGES, MASK, linear_networks, small

TERMS = ("reconstruction", "content_kl", "transformation_kl")
WEIGHTS = [f"{term}_weight" for term in TERMS]


@pytest.mark.parametrize("name", ["gvae", "mlvae", "vae"])
@pytest.mark.parametrize("weights", [(1, 1, 1), (0.5, 3, 7)])
def test_bound_agrees_with_numpy(name, weights):
    arguments = dict(zip(WEIGHTS, weights, strict=True))
    model = small(
        name, networks=linear_networks(4, 2), pixel_mean=100, pixel_stddev=70, **arguments
    )
    to_content, to_transformation = model.encoder.get_weights()
    # A twin with the model's seed, fed N(0, I), gives the noise that the model will draw.
    twin = layers.Sampling(seed=0)
    content_noise = twin(tf.zeros((4, 3, 8) if name == "vae" else (4, 8))).numpy()
    transformation_noise = twin(tf.zeros((4, 3, 4))).numpy()

    expected = []
    for group, present in enumerate(MASK):
        pixels = (IMAGES[group, present].reshape(-1, 360) - 100.0) / 70
        z_mean, z_variance = reference.moments(pixels @ to_content)
        y_mean, y_variance = reference.moments(pixels @ to_transformation)
        z_noise = content_noise[group, present] if name == "vae" else content_noise[group]
        if name != "vae":
            pool = {"gvae": reference.average, "mlvae": reference.product}[name]
            z_mean, z_variance = pool(z_mean, z_variance)
        z = np.broadcast_to(z_mean + np.sqrt(z_variance) * z_noise, (len(pixels), 4))
        y = y_mean + np.sqrt(y_variance) * transformation_noise[group, present]
        drawn = np.hstack([z, y]) @ model.decoder.get_weights()[0]
        likelihood = stats.norm.logpdf(pixels, drawn).sum()
        expected.append(
            [-likelihood, reference.kl(z_mean, z_variance), reference.kl(y_mean, y_variance)]
        )

    model.compile()
    logs = model.test_on_batch(BATCH, return_dict=True)
    terms = np.mean(expected, axis=0)
    np.testing.assert_allclose([logs[term] for term in TERMS], terms, rtol=1e-5)
    np.testing.assert_allclose(logs["loss"], terms @ weights, rtol=1e-5)


def test_paper_networks_have_the_papers_sizes():
    model = GVAE(content_dims=100, networks="paper")
    convolutions = 5 * 5 * 64 * (3 + 64 + 64)
    heads = 2 * (4096 * 100 + 100 * 100) + 2 * (4096 * 64 + 64 * 3)
    assert model.encoder.count_params() == 4 * convolutions + heads
    assert model.decoder.count_params() == 103 * 128 + 128 * 4096 + 6 * 6 * 64 * (64 + 64 + 3)
