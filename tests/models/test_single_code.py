import numpy as np
import pytest
import tensorflow as tf
from scipy import stats
from scipy.spatial.distance import cdist, pdist

from gvae_tf import layers
from gvae_tf.models.info_vae import mmd_from_prior
from tests import reference
from tests.models.small import BATCH, IMAGES, MASK, linear_networks, small


def penalty(covariance, diagonal_weight):
    diagonal = np.diag(covariance)
    off_diagonal = (covariance**2).sum() - (diagonal**2).sum()
    return off_diagonal + diagonal_weight * ((diagonal - 1) ** 2).sum()


def sampled_mmd(samples):
    """With draws from the prior in place of the closed form."""
    first, second = np.random.default_rng(0).normal(size=(2, 400_000, samples.shape[1]))

    def kernel(squared_distances):
        return np.exp(-squared_distances / (2 * samples.shape[1])).mean()

    return (
        kernel(pdist(samples, "sqeuclidean"))
        - 2 * kernel(cdist(samples, first, "sqeuclidean"))
        + kernel(((first - second) ** 2).sum(axis=1))
    )


REGULARISERS = {
    "beta_vae": None,
    "dip_vae_i": lambda means, variances, samples: penalty(np.cov(means.T, bias=True), 10),
    "dip_vae_ii": lambda means, variances, samples: penalty(
        np.cov(means.T, bias=True) + np.diag(variances.mean(axis=0)), 1
    ),
    "info_vae": lambda means, variances, samples: sampled_mmd(samples),
}


@pytest.mark.parametrize(
    ("name", "term"),
    [
        ("beta_vae", None),
        ("dip_vae_i", "covariance"),
        ("dip_vae_ii", "covariance"),
        ("info_vae", "mmd"),
    ],
)
def test_loss_agrees_with_numpy(name, term):
    weights = {"reconstruction": 0.5, "content_kl": 3, **({term: 70} if term else {})}
    arguments = {f"{key}_weight": weight for key, weight in weights.items()}
    model = small(name, networks=linear_networks(4), **arguments)
    noise = layers.Sampling(seed=0)(tf.zeros((4, 3, 8))).numpy()[MASK]

    pixels = (IMAGES[MASK].reshape(-1, 360) - 128.0) / 64
    means, variances = reference.moments(pixels @ model.encoder.get_weights()[0])
    samples = means + np.sqrt(variances) * noise
    likelihood = stats.norm.logpdf(pixels, samples @ model.decoder.get_weights()[0]).sum()

    model.compile()
    logs = model.test_on_batch(BATCH, return_dict=True)
    assert logs["reconstruction"] == pytest.approx(-likelihood / 4, rel=1e-5)
    assert logs["content_kl"] == pytest.approx(reference.kl(means, variances) / 4, rel=1e-5)
    if term:
        expected = REGULARISERS[name](means, variances, samples) * MASK.sum() / 4
        assert logs[term] == pytest.approx(expected, rel=0.02 if term == "mmd" else 1e-5)
    assert logs["loss"] == pytest.approx(sum(logs[key] * weights[key] for key in weights), rel=1e-5)


def test_mmd_is_zero_for_the_prior_and_grows_away_from_it():
    draws = np.random.default_rng(1).normal(size=(3000, 6)).astype("f4")
    at_prior, shifted, shrunk = (
        float(mmd_from_prior(codes, np.ones(3000, "f4"))) for codes in (draws, draws + 1, draws / 3)
    )
    assert abs(at_prior) < 5e-4
    assert min(shifted, shrunk) > 0.05
    assert mmd_from_prior(draws[:2], np.array([1, 0], "f4")) == 0
