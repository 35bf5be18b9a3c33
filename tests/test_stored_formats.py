"""What earlier releases stored still opens. Each archive in goldens/ was written by its release,
with narrow networks: a run less its report and logs, its prepared data, and what its model gave.
From 0.5.0 on, there is also a model of the layers."""

import tarfile
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds

from gvae_tf import data
from gvae_tf.results import read_results
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import Seen
from gvae_tf.use import TrainedModel
from tests.launch.commands import command, eager_steps

pytestmark = pytest.mark.usefixtures("few_swaps")
GOLDENS = sorted((Path(__file__).parent / "goldens").glob("*.tar.xz"))


@pytest.fixture(params=GOLDENS, ids=lambda path: path.name)
def golden(request, tmp_path, monkeypatch):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path / "tfds"))
    return RunDirectory(tmp_path / "run"), np.load(tmp_path / "expected.npz")


def test_there_are_goldens():
    assert GOLDENS


def test_every_form_of_the_model_gives_the_same_codes_and_pictures(golden):
    run, expected = golden
    for model in (run.load_model()[0], keras.models.load_model(run.keras_model)):
        codes = model.encode(expected["images"])
        np.testing.assert_allclose(np.hstack(codes), expected["codes"], atol=1e-4)
        np.testing.assert_allclose(np.int32(model.decode(*codes[:2])), expected["drawn"], atol=1)
    served = tf.saved_model.load(str(run.saved_model / "1"))
    content = served.signatures["encoder"](image=expected["images"])["content"]
    np.testing.assert_allclose(content, codes.content, atol=1e-4)


@pytest.mark.parametrize("golden", GOLDENS[2:], ids=lambda path: path.name, indirect=True)
def test_a_users_model_of_our_layers_gives_the_same_outputs(golden):
    run, expected = golden
    outputs = keras.models.load_model(run.path.with_name("layers.keras"))(expected["groups"])
    np.testing.assert_allclose(np.hstack(outputs), expected["layer_outputs"], rtol=1e-4)


@pytest.mark.usefixtures("no_report")
def test_its_reference_codes_still_set_a_threshold(golden):
    run, expected = golden
    if not run.reference_codes.exists():
        assert command("launch.evaluate", f"--run_dir={run.path}") == 0
    gallery = TrainedModel(run.path).gallery(expected["images"][:2], names=["a", "b"])
    assert -1 < gallery.threshold <= 1


@pytest.mark.usefixtures("quick_export", "no_report")
@eager_steps()
def test_the_run_goes_on_with_the_batches_that_it_would_have_had(golden, capsys):
    run, expected = golden
    repeat, steps = ("launch.train", f"--flagfile={run.flags}", f"--run_dir={run.path}"), 150
    assert read_results(run.metrics).steps == steps
    assert command(*repeat, f"--steps={steps + 1}") == 0
    assert f"from step {steps}" in capsys.readouterr().out
    assert read_results(run.metrics).steps == steps + 1
    trained = data.load("drawn_sprites", "train").class_names.tolist()
    assert Seen.load(run.seen).met["trained", "drawn_sprites"].names.tolist() == trained
    batches = data.group_batches(
        data.load("drawn_sprites", "train"), batch_size=2, first_step=steps
    )
    np.testing.assert_array_equal(next(iter(batches))["images"], expected["next_batch"])
