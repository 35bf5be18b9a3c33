import dataclasses

import numpy as np
import pytest
import tensorflow as tf

from gvae_tf.data import GroupedImages, groups
from gvae_tf.errors import UserError
from gvae_tf.networks.inventory import assign
from gvae_tf.training import device
from gvae_tf.training.cluster import join_cluster
from gvae_tf.training.lessons import Lessons
from gvae_tf.training.loop import TrainingLoop
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.workers import Workers
from tests.launch.commands import NARROW, eager_steps, settings
from tests.models.small import matrix
from tests.swaps.made_up import write_resnet

SHADES = np.repeat(np.arange(0, 240, 10, dtype=np.uint8), 256).reshape(-1, 16, 16, 1)
NOISE = np.random.default_rng(0).integers(16, size=SHADES.shape, dtype=np.uint8)
DATA = GroupedImages(SHADES + NOISE, np.arange(24) // 6)


def trained(folder, *flags):
    run = settings("--dataset=kth", *NARROW, *flags)
    directory, chosen = RunDirectory(folder), device.choose_device(run)
    model, restored = new_model(run, DATA, directory), directory.checkpoints.latest()
    if restored:
        assign(model, restored.tensors, "model/")
    loop = TrainingLoop(model, run, directory.checkpoints, restored)
    loop.run(Lessons(model, run, DATA), chosen, Workers(chosen.cluster, run), directory.logs)
    return loop.final_model(), loop.history


def terms(history, name):
    return np.array([point.terms[name] for point in history.points])


@pytest.mark.parametrize(
    ("capabilities", "description", "devices", "steps"),
    [
        ([], "CPU", 1, 1),
        ([(9, 0)], "GPU, X, XLA, mixed_bfloat16", 1, 16),
        ([(7, 5)], "GPU, X, XLA", 1, 16),
        ([(8, 0)] * 3, "GPU, X, mixed_bfloat16, 2 replicas", 2, 16),
    ],
)
def test_the_defaults(monkeypatch, capabilities, description, devices, steps):
    growing, config = [], tf.config.experimental
    monkeypatch.setattr(
        tf.config, "list_physical_devices", lambda kind: list(map(Gpu, capabilities))
    )
    monkeypatch.setattr(config, "set_memory_growth", lambda gpu, _: growing.append(gpu))
    monkeypatch.setattr(config, "get_device_details", vars)
    monkeypatch.setattr(
        device, "join_cluster", lambda names: join_cluster(["CPU:0", "CPU:1"][: len(names)])
    )
    chosen = device.choose_device(settings("--dataset=kth"))
    assert (chosen.description if capabilities else chosen.description[:3]) == description
    assert (chosen.cluster.replicas, chosen.steps_a_call) == (devices, steps)
    assert (chosen.use_xla, len(growing)) == ("XLA" in description, len(capabilities))


@pytest.mark.parametrize(
    ("cores", "models", "own", "expected"),
    [
        (2, ["contrastive_gvae --trunk=auto", "contrastive"], None, [1]),
        (2, ["contrastive_gvae --stages=share=1"], None, [1]),
        (2, ["contrastive_gvae"], None, []),
        (2, ["contrastive", "gvae"], None, []),
        (2, ["contrastive"], "2", []),
        (8, ["contrastive"], None, []),
    ],
)
def test_only_the_conv_networks_on_two_cores_get_one_thread(
    monkeypatch, cores, models, own, expected
):
    threads = []
    monkeypatch.setattr(tf.config.threading, "set_intra_op_parallelism_threads", threads.append)
    monkeypatch.setattr(device, "cores", lambda: cores)
    monkeypatch.setattr(device.os, "environ", {"TF_NUM_INTRAOP_THREADS": own} if own else {})
    device.share_cores([settings("--dataset=kth", *f"--model={model}".split()) for model in models])
    assert threads == expected


class Gpu:
    def __init__(self, capability):
        self.name, self.device_name, self.compute_capability = "GPU:0", "X", capability


@pytest.mark.parametrize(
    ("flags", "config", "message"),
    [
        (["--replicas=2", "--batch_size=3"], "", "a multiple"),
        (["--replicas=2", "--compiler=xla"], "", "leave out --compiler"),
        (["--replicas=4"], "", "lower --replicas"),
        ([], "{cluster", "must be JSON"),
        ([], '{"cluster": {"worker": ["a:1"]}, "task": {"type": "worker", "index": 1}}', "in it"),
        ([], '{"cluster": {"ps": ["a:1"]}, "task": {"type": "ps", "index": 0}}', "the job ps"),
    ],
)
def test_what_cannot_work_is_refused(monkeypatch, flags, config, message):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(UserError, match=message):
        device.choose_device(settings("--dataset=kth", *flags))


@pytest.mark.parametrize(
    ("listing", "visible", "told"),
    [("GPU 0: X", "0", True), ("GPU 0: X", "", False), ("No devices found.", "0", False)],
)
def test_a_gpu_that_tensorflow_cannot_use_is_named(monkeypatch, tmp_path, listing, visible, told):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{listing}'\n")
    (tmp_path / "nvidia-smi").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setattr(tf.config, "list_physical_devices", lambda kind: [])
    assert bool(device.unused_gpu_note()) == told


@pytest.mark.parametrize("grouping", ["within_class", "across_domains"])
def test_batches_drawn_on_the_device_are_those_of_the_stream(grouping, monkeypatch):
    data = dataclasses.replace(DATA, views=np.array(list("abc" * 8)))
    cached = groups.Cached(np.arange(60, dtype="f2").reshape(30, 2), np.arange(24)[::-1])
    given = {"group_size": 7, "batch_size": 6, "lookalikes": 2, "grouping": grouping, "seed": 3}
    batch_at = tf.function(groups.resident_batches(data, cached=cached, **given), jit_compile=True)
    stream = groups.group_batches(data, **given, cached=cached, first_step=40).take(3)
    for step, expected in enumerate(stream.as_numpy_iterator(), start=40):
        batch = batch_at(tf.constant(step, tf.int64))
        np.testing.assert_equal({name: one.numpy() for name, one in batch.items()}, expected)
    monkeypatch.setattr(groups, "MOST_RESIDENT_BYTES", data.images.nbytes)
    assert groups.resident_batches(data, cached=cached, **given) is None


def test_a_gpus_settings_learn_as_the_plain_ones_do(tmp_path):
    run = ("--steps=150", "--batch_size=32", "--optimizer=muon")
    gpu = ("--compiler=xla", "--precision=mixed_bfloat16", "--steps_a_call=16")
    (_, plain), (model, compiled) = (
        trained(tmp_path / "a", *run),
        trained(tmp_path / "b", *run, *gpu),
    )
    floor = 5 * 128 * np.log(2 * np.pi)
    expected, errors = (terms(history, "reconstruction") - floor for history in (plain, compiled))
    assert errors[-5:].mean() < errors[0] / 4
    assert errors[-5:].mean() == pytest.approx(expected[-5:].mean(), rel=0.3)
    assert {layer.compute_dtype for layer in model.encoder.layers} == {"float32"}


@pytest.mark.full_matrix
def test_the_unet_learns_on_two_replicas(tmp_path):
    write_resnet(tmp_path / "resnet")
    run = ("--model=contrastive_gvae", "--decoder=unet", "--pose_width=4", "--batch_size=4")
    run += ("--steps=60", "--steps_a_call=4", f"--perceptual={tmp_path / 'resnet'}")
    stage = "--stages=trains=transformation_encoder,decoder terms=reconstruction,leak"
    _, history = trained(tmp_path / "run", *run, stage, "--replicas=2")
    errors = terms(history, "reconstruction") - 4 * 128 * np.log(2 * np.pi)
    assert 0 < errors[-3:].mean() < errors[:3].mean() / 2


def test_several_steps_a_call_change_nothing(tmp_path, monkeypatch):
    # Calls of three steps meet a point every fourth step, and a checkpoint every seventh.
    monkeypatch.setattr("gvae_tf.training.loop.CURVE_POINTS", 14)
    run = ("--steps=56", "--checkpoint_steps=7", "--batch_size=2", "--learning_rate=1e-5")
    (_, plain), (_, looped) = (trained(tmp_path / n, *run, f"--steps_a_call={n}") for n in "13")
    assert [point.step for point in looped.points] == [point.step for point in plain.points]
    np.testing.assert_allclose(terms(looped, "loss"), terms(plain, "loss"), rtol=1e-4)


@pytest.mark.parametrize("name", matrix(["contrastive", "contrastive_gvae"], ["contrastive"]))
def test_two_replicas_take_the_steps_of_one_and_resume_on_one(name, tmp_path):
    run = (
        f"--model={name}",
        "--batch_size=4",
        "--schedule=constant",
        "--learning_rate=1e-4",
    )
    trained(tmp_path / "b", *run, "--steps=2", "--replicas=2", "--steps_a_call=2")
    with eager_steps():
        resumed, shared = trained(tmp_path / "b", *run, "--steps=3")
        model, history = trained(tmp_path / "a", *run, "--steps=3")
    for term in ["loss", "contrast", "altered_contrast", *["reconstruction"] * model.swaps]:
        np.testing.assert_allclose(terms(shared, term), terms(history, term), rtol=2e-3)
    # Muon's momentum of a kernel is a sum of its gradients.
    ours, expected = (
        np.concatenate([np.ravel(v) for v in one.optimizer.variables if "momentum" in v.name])
        for one in (resumed, model)
    )
    assert np.linalg.norm(ours - expected) < 1e-2 * np.linalg.norm(expected)
