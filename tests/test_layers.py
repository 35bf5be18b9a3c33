import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp
from scipy import integrate, stats

from gvae_tf import layers
from tests import reference

tfd = tfp.distributions
POOLINGS = [(layers.MeanPooling, reference.average), (layers.ProductPooling, reference.product)]
MASK = np.array([[1, 1, 1, 1], [1, 0, 1, 0], [0, 0, 0, 1]], bool)


def gaussians(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize(("layer", "pool"), POOLINGS)
@pytest.mark.parametrize("mask", [None, MASK])
def test_pooling_agrees_with_numpy(layer, pool, mask):
    members = gaussians(3, 4, 10)
    if mask is not None:
        members[~mask] = np.nan
    pooled = layer()(members, mask=mask)
    for group, result in enumerate(pooled):
        present = members[group] if mask is None else members[group, mask[group]]
        expected = pool(*reference.moments(present))
        np.testing.assert_allclose(reference.moments(result), expected, atol=1e-5)


def test_product_pooling_is_the_normalised_product_of_densities():
    members = gaussians(1, 3, 2)
    mean, variance = reference.moments(members[0])
    grid = np.linspace(-8, 8, 4001)
    density = stats.norm.pdf(grid, mean, np.sqrt(variance)).prod(axis=0)
    pooled = layers.distribution(layers.ProductPooling()(members))
    np.testing.assert_allclose(
        pooled.prob(grid[:, None]), density / integrate.trapezoid(density, grid), atol=1e-4
    )


def test_kl_agrees_with_the_integral():
    gaussian = gaussians(1, 2)
    mean, variance = np.ravel(reference.moments(gaussian))
    q = stats.norm(mean, np.sqrt(variance))
    expected, _ = integrate.quad(lambda x: q.pdf(x) * (q.logpdf(x) - stats.norm.logpdf(x)), -20, 20)
    assert float(layers.KLDivergence()(gaussian)[0]) == pytest.approx(expected, abs=1e-5)


def test_kl_sums_over_present_members_and_adds_its_weighted_mean():
    members, layer = gaussians(3, 4, 10), layers.KLDivergence(weight=0.25)
    expected = [reference.kl(*reference.moments(members[g, MASK[g]])) for g in range(3)]
    np.testing.assert_allclose(layer(members, mask=MASK), expected, atol=1e-4)
    np.testing.assert_allclose(layer.losses, [0.25 * np.mean(expected)], atol=1e-4)


@pytest.mark.parametrize("xla", [False, True])
def test_samples_have_the_moments_change_with_each_call_and_repeat_by_seed(xla):
    gaussian = tf.tile([[3.0, np.log(4.0).astype("f4")]], [20000, 1])
    first, second = (tf.function(layers.Sampling(seed=1), jit_compile=xla) for _ in range(2))
    sample = first(gaussian).numpy()
    assert (sample.mean(), sample.std()) == pytest.approx((3, 2), abs=0.05)
    np.testing.assert_array_equal(sample, second(gaussian))
    assert not np.array_equal(sample, first(gaussian))


@pytest.mark.parametrize("pooling", [layers.MeanPooling, layers.ProductPooling])
def test_gradients_are_finite_at_extreme_variances_and_for_empty_groups(pooling):
    outputs = tf.constant([[[1.0, -1e4], [2.0, 1e4]], [[1.0, 1e4], [5.0, 1e4]], [[1, 1], [1, 1]]])
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        mask = np.array([[1, 1], [1, 0], [0, 0]], bool)
        pooled = pooling()(layers.GaussianPosterior(1)(outputs), mask=mask)
        loss = tf.reduce_sum(layers.KLDivergence()(pooled)) + tf.reduce_sum(
            layers.Sampling()(pooled)
        )
    assert np.isfinite(loss)
    assert np.isfinite(tape.gradient(loss, outputs)).all()
    np.testing.assert_array_equal(pooled[2], [0, 0])


def test_the_kl_weight_warms_up_in_training_alone():
    layer, weights = layers.KLDivergence(2.0, warm_up_steps=4), []
    for training in (True, True, False, True, True, True, True):
        divergence = layer(gaussians(1, 4), training=training)
        weights.append(float(layer.losses[0] / divergence[0]))
    assert weights == pytest.approx([0, 0.5, 2, 1, 1.5, 2, 2])


@pytest.mark.parametrize(
    ("prior", "density", "error"),
    [
        (tfd.Normal(1.0, 3.0), stats.norm(1, 3).pdf, 1e-5),
        (tfd.MultivariateNormalTriL([1.0, 1], 3 * tf.eye(2)), stats.norm(1, 3).pdf, 1e-5),
        (tfd.Laplace(1.0, [2.0, 2.0]), stats.laplace(1, 2).pdf, 0.02),
        (tfp.bijectors.Shift(1.0)(tfd.StudentT(3.0, 0.0, 1.0)), stats.t(3, 1).pdf, 0.02),
    ],
)
def test_kl_to_a_users_prior_agrees_with_the_integral_after_saving(prior, density, error):
    gaussian, expected = gaussians(1, 4), 0
    for mean, variance in zip(*reference.moments(gaussian[0]), strict=True):
        grid = np.linspace(-12, 12, 24001)
        q = stats.norm(mean, np.sqrt(variance))
        expected += integrate.trapezoid(
            q.pdf(grid) * (q.logpdf(grid) - np.log(density(grid))), grid
        )
    stored = json.dumps(
        keras.saving.serialize_keras_object(layers.KLDivergence(prior=prior, seed=0))
    )
    layer = keras.saving.deserialize_keras_object(json.loads(stored))
    members = np.tile(gaussian, (20000, 2, 1))
    divergence = layer(members, mask=np.tile([True, False], (20000, 1)))
    assert np.mean(divergence) == pytest.approx(expected, abs=error)


def test_priors_that_would_go_wrong_are_refused():
    with pytest.raises(ValueError, match="without variables"):
        layers.KLDivergence(prior=tfd.Normal(tf.Variable(0.0), 1.0))
    with pytest.raises(ValueError, match="a prior of 2 dimensions"):
        layers.KLDivergence(prior=tfd.MultivariateNormalDiag([0.0]))(gaussians(1, 4))
    with pytest.raises(ValueError, match="Expected a TFP distribution"):
        prior = {"family": "distribution", "name": "kl_divergence", "parameters": {}}
        layers.KLDivergence.from_config({"prior": prior})


def test_keras_own_mask_reaches_the_pooling_and_the_pairs():
    members = gaussians(3, 4, 10) * MASK[..., None]
    masked = layers.GaussianPosterior(5)(keras.layers.Masking()(members))
    pooling, contrast, class_ids = layers.MeanPooling(), layers.Contrast(), tf.range(3)
    np.testing.assert_array_equal(pooling(masked), pooling(members, mask=MASK))
    np.testing.assert_array_equal(contrast(masked, class_ids), contrast(members, mask=MASK))


def test_importing_the_layers_brings_no_data_plotting_or_flags():
    script = (
        "import sys, absl.flags, keras, tensorflow_probability as tfp; tfp.distributions.Normal;"
        "before, flags = set(sys.modules), set(absl.flags.FLAGS); import gvae_tf.layers;"
        "print(*set(sys.modules) - before, *(f'flag.{f}' for f in set(absl.flags.FLAGS) - flags))"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    added = {name.split(".")[0] for name in output.decode().split()}
    assert added - sys.stdlib_module_names == {"gvae_tf"}


def test_distribution_is_tfps():
    posterior = layers.distribution(gaussians(5, 6))
    assert isinstance(posterior, tfp.distributions.Distribution)
    assert (posterior.batch_shape, posterior.event_shape) == ([5], [3])


def test_posterior_says_what_size_it_expected():
    with pytest.raises(ValueError, match=r"Expected 6 values.*\(2, 5\)"):
        layers.GaussianPosterior(3)(gaussians(2, 5))
