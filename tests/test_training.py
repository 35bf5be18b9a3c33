import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import FusedAdam
from gvae_tf.data import GroupedImages
from gvae_tf.training.device import Device, choose_device
from gvae_tf.training.history import History
from gvae_tf.training.loop import TrainingLoop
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


def test_the_loop_learns_under_xla(tmp_path):
    images = np.repeat(np.arange(0, 240, 10, dtype=np.uint8), 256).reshape(-1, 16, 16, 1)
    data = GroupedImages(images, np.arange(24) // 6)
    run = settings("--dataset=kth", "--steps=100", "--batch_size=32")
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
