import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import FusedAdam, Muon
from gvae_tf.training.history import History
from gvae_tf.training.optimizers import orthogonalised
from gvae_tf.training.schedule import learning_rate
from tests.launch.commands import settings


def test_the_schedule_fits_itself_to_either_budget():
    by_steps = settings("--dataset=kth", "--steps=1000", "--learning_rate=1")
    by_time = by_steps.replacing(steps=None, minutes=2)
    assert [learning_rate(by_steps, History(n)) for n in (0, 49, 500, 750)] == [0.02, 1, 1, 0.5]
    assert [learning_rate(by_time, History(999, s)) for s in (10, 60, 90)] == [1, 1, 0.5]
    assert learning_rate(by_steps.replacing(schedule="constant"), History(999)) == 1


def test_fused_adam_makes_the_updates_of_keras_adam():
    gradients = np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32)
    results = []
    for kind in (FusedAdam, keras.optimizers.Adam):
        weight, optimizer = keras.Variable(np.ones(7, "f4")), kind(0.1, beta_2=0.9, epsilon=0.01)
        for gradient in gradients:
            optimizer.apply([tf.constant(gradient)], [weight])
        results.append(weight.numpy())
    np.testing.assert_allclose(*results, atol=1e-6)


def by_svd(matrix):
    left, values, right = np.linalg.svd(np.float64(matrix), full_matrices=False)
    values /= np.linalg.norm(values**2) ** 0.5
    for _ in range(4):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return left * values @ right


@pytest.mark.parametrize("shape", [(30, 8), (8, 30), (9, 1)])
@pytest.mark.parametrize("scale", [1.0, 1e-12, 1e12])
def test_orthogonalising_on_the_gram_matrix_is_the_quintic_of_the_singular_values(shape, scale):
    matrix = np.random.default_rng(0).normal(size=shape).astype("f4") * np.float32(scale)
    # Another matrix with the same short side shares its repeats, and must not change it.
    result, _ = orthogonalised([tf.constant(matrix), tf.ones((min(shape), 11))])
    np.testing.assert_allclose(result, by_svd(matrix), atol=1e-3)
    np.testing.assert_allclose(np.linalg.svd(result, compute_uv=False), 1, atol=0.35)


@pytest.mark.parametrize("scale", [0.0, 1e-25, 1e-19, 1e-16, 1.0])
def test_orthogonalising_stays_bounded_for_vanishing_gradients_of_rank_one(scale):
    random = np.random.default_rng(0)
    matrix = np.outer(random.normal(size=2048), random.normal(size=128)) * scale
    assert np.linalg.norm(orthogonalised([tf.constant(matrix, tf.float32)])[0], 2) < 1.3


def test_muon_steps_and_decays_kernels_and_leaves_the_rest_to_adam():
    random = np.random.default_rng(0)
    kernel, bias, twin = (keras.Variable(np.ones(s, "f4")) for s in ((2, 2, 3, 4), 4, 4))
    muon, adam = Muon(0.1, weight_decay=0.5), keras.optimizers.Adam(0.1)
    expected, momentum = np.ones((12, 4)), 0
    for _ in range(3):
        gradients = [tf.constant(random.normal(size=v.shape), tf.float32) for v in (kernel, bias)]
        muon.apply(gradients, [kernel, bias])
        adam.apply(gradients[1:], [twin])
        momentum = 0.9 * momentum + gradients[0].numpy().reshape(12, 4)
        expected = 0.95 * expected - 0.1 * 0.3 * 12**0.5 * by_svd(momentum)
    np.testing.assert_allclose(kernel.numpy().reshape(12, 4), expected, atol=1e-4)
    np.testing.assert_allclose(bias, twin, atol=1e-5)
