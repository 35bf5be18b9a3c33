import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import FusedAdam, Muon
from gvae_tf.data import GroupedImages
from gvae_tf.training.device import Device, choose_device
from gvae_tf.training.history import History
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.muon import orthogonalised
from gvae_tf.training.new_model import new_model
from gvae_tf.training.schedule import learning_rate
from tests.launch.commands import settings


@pytest.mark.parametrize("gpus", [[], [tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU")]])
def test_xla_is_for_gpus_alone(monkeypatch, gpus):
    growing = []
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: gpus)
    monkeypatch.setattr(tf.config.experimental, "set_memory_growth", lambda g, _: growing.append(g))
    monkeypatch.setattr(
        tf.config.experimental, "get_device_details", lambda _: {"device_name": "X"}
    )
    device = choose_device()
    assert device.description.startswith("GPU, X with XLA" if gpus else "CPU")
    assert (device.use_xla, growing) == (bool(gpus), gpus)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_the_loop_learns_under_xla(optimizer, tmp_path):
    images = np.repeat(np.arange(0, 240, 10, dtype=np.uint8), 256).reshape(-1, 16, 16, 1)
    data = GroupedImages(images, np.arange(24) // 6)
    run = settings("--dataset=kth", "--steps=100", "--batch_size=32", f"--optimizer={optimizer}")
    loop = TrainingLoop(new_model(run, data), run, Device("XLA", True), tmp_path / "checkpoints")
    loop.run(data, tmp_path / "logs")
    errors = [p.terms["reconstruction"] - 5 * 128 * np.log(2 * np.pi) for p in loop.history.points]
    assert np.mean(errors[-5:]) < errors[0] / 4


def test_the_schedule_fits_itself_to_either_budget():
    by_steps = settings("--dataset=kth", "--steps=1000", "--learning_rate=1")
    by_time = dataclasses.replace(by_steps, steps=None, minutes=2)
    assert [learning_rate(by_steps, History(n)) for n in (0, 49, 500, 750)] == [0.02, 1, 1, 0.5]
    assert [learning_rate(by_time, History(999, s)) for s in (10, 60, 90)] == [1, 1, 0.5]
    assert learning_rate(dataclasses.replace(by_steps, schedule="constant"), History(999)) == 1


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
    result = orthogonalised(tf.constant(matrix))
    np.testing.assert_allclose(result, by_svd(matrix), atol=1e-3)
    np.testing.assert_allclose(np.linalg.svd(result, compute_uv=False), 1, atol=0.35)


@pytest.mark.parametrize("scale", [0.0, 1e-25, 1e-19, 1e-16, 1.0])
def test_orthogonalising_stays_bounded_for_vanishing_gradients_of_rank_one(scale):
    random = np.random.default_rng(0)
    matrix = np.outer(random.normal(size=2048), random.normal(size=128)) * scale
    assert np.linalg.norm(orthogonalised(tf.constant(matrix, tf.float32)), 2) < 1.3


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
