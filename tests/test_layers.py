import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp
from scipy import integrate, stats

from gvae_tf import layers
from tests import reference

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


def test_layers_train_and_save_in_a_functional_model(tmp_path):
    inputs = keras.Input((4, 6))
    pooled = layers.MeanPooling()(layers.GaussianPosterior(2)(keras.layers.Dense(4)(inputs)))
    outputs = {"sample": layers.Sampling(0)(pooled), "kl": layers.KLDivergence(2.0)(pooled)}
    model, groups = keras.Model(inputs, outputs), gaussians(8, 4, 6)
    model.compile(keras.optimizers.Adam(0.05))
    losses = model.fit(groups, epochs=10, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert loaded.evaluate(groups, verbose=0) == pytest.approx(
        2 * np.mean(model(groups)["kl"]), 1e-4
    )


def test_distribution_is_tfps():
    posterior = layers.distribution(gaussians(5, 6))
    assert isinstance(posterior, tfp.distributions.Distribution)
    assert (posterior.batch_shape, posterior.event_shape) == ([5], [3])


def test_posterior_says_what_size_it_expected():
    with pytest.raises(ValueError, match=r"Expected 6 values.*\(2, 5\)"):
        layers.GaussianPosterior(3)(gaussians(2, 5))
