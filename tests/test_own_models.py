"""A user's model class and networks, through the whole pipeline."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import pipeline
from gvae_tf.errors import UserError
from gvae_tf.evaluation import scores
from gvae_tf.evaluation.measure import Measure
from gvae_tf.networks import PixelScale
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import TrainedModel, fit
from tests.launch.commands import command, last_error

EXAMPLE = Path(__file__).parents[1] / "examples" / "own_model.py"
AgreeingGVAE = runpy.run_path(str(EXAMPLE))["AgreeingGVAE"]
SMALL = {"encoder_width": 8, "decoder_width": 16, "image_size": 16, "batch_size": 8}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each subject is a pattern, under more or less light."""
    folder, random = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for subject in range(14):
        pattern = random.integers(128, size=(4, 4, 3)).repeat(4, 0).repeat(4, 1)
        for light in range(4):
            picture = tf.io.encode_png(np.uint8(pattern + 40 * light))
            tf.io.write_file(str(folder / f"s{subject}/{light}.png"), picture)
    return folder


@pytest.fixture(scope="module")
def run(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "own"
    brightness = Measure("brightness", lambda scored: scored.data.images.mean(), title="Brightness")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scores, "MEASURES", [*scores.MEASURES, brightness])
        patch.setattr("gvae_tf.report.run_page.MEASURES", scores.MEASURES)
        fit(folder, run_dir=path, model=AgreeingGVAE, disagreement_weight=3, steps=60, **SMALL)
    return RunDirectory(path, AgreeingGVAE)


def test_the_page_shows_the_examples_class():
    page = (EXAMPLE.parents[1] / "docs" / "add_a_model.md").read_text()
    source = EXAMPLE.read_text()
    assert source[source.index("class AgreeingS") : source.index("\n\nif __name__")] in page


def test_a_class_is_trained_scored_reported_exported_and_used(run, folder):
    terms = run.read_history().points[-1].terms
    assert terms.pop("loss") == pytest.approx(sum(terms.values()) + 2 * terms["disagreement"])
    assert "AgreeingGVAE on your data" in run.report.read_text()
    assert "--disagreement_weight=3.0" in run.flags.read_text()
    model = TrainedModel(run.path, model=AgreeingGVAE)
    (answer,) = model.gallery(folder).identify(model.embed(folder / "s3/1.png"))
    assert answer.nearest == "s3"
    served = tf.saved_model.load(str(run.newest_export)).signatures["encoder_bytes"]
    content = served(image_bytes=[(folder / "s3/1.png").read_bytes()])["content"]
    np.testing.assert_allclose(content, model.embed(folder / "s3/1.png").content, atol=1e-4)


def test_a_new_measure_reaches_the_scores_and_the_report(run):
    brightness = json.loads(run.metrics.read_text())["others"]["brightness"]
    assert 100 < brightness < 150
    assert f"<th>Brightness</th><td>{brightness:.4f}</td>" in run.report.read_text()


def test_the_run_opens_only_with_its_class_and_imports_nothing(run, folder, capsys):
    modules = set(sys.modules)
    for other in (None, type("Other", (AgreeingGVAE,), {})):
        with pytest.raises(UserError, match="open it in Python, with model=AgreeingGVAE"):
            TrainedModel(run.path, model=other)
    assert set(sys.modules) == modules
    assert command("launch.embed", f"--run_dir={run.path}", f"--input={folder}") == 1
    assert "model=AgreeingGVAE" in last_error(capsys)
    with pytest.raises(UserError, match="--disagreement_weight=3"):
        fit(folder, run_dir=run.path, model=AgreeingGVAE, steps=60, **SMALL)


@pytest.mark.usefixtures("no_export")
def test_each_step_needs_only_the_files_of_those_before(run, tmp_path):
    copy = RunDirectory(shutil.copytree(run.path, tmp_path / "copy"), AgreeingGVAE)
    pipeline.train(copy.read_settings().replacing(steps=62), copy)
    assert (copy.read_history().step, pipeline.score(copy).steps) == (62, 62)
    # The report needs neither the class nor the data.
    assert "for 62 steps" in pipeline.report(RunDirectory(copy.path)).read_text()


def test_a_new_layer_leaves_a_run_whole_unless_the_codes_need_it(run, folder):
    def later_version(encodes_with_it):
        class Later(AgreeingGVAE):
            def make_layers(self):
                self.head = keras.layers.Dense(16)
                self.head.build((None, 16))
                super().make_layers()

            def encode(self, images):
                codes = super().encode(images)
                return (
                    codes._replace(content=self.head(codes.content)) if encodes_with_it else codes
                )

        Later.__name__ = "AgreeingGVAE"
        return Later

    before, after = (TrainedModel(run.path, kind) for kind in (AgreeingGVAE, later_version(False)))
    np.testing.assert_array_equal(after.embed(folder).content, before.embed(folder).content)
    assert after.name == TrainedModel(run.path, later_version(False)).name
    with pytest.raises(UserError, match="no weights that fit head/"):
        TrainedModel(run.path, later_version(True))


class Gain(keras.layers.Layer):
    def build(self, shape):
        self._gain = self.add_weight(shape[-1:], "ones")

    def call(self, values):
        return values * self._gain


def own_networks(width=12, middle=Gain):
    images, codes = keras.Input((16, 16, 3)), [keras.Input((4,)), keras.Input((1,))]
    pixels = keras.layers.Flatten()(PixelScale([120, 125, 130], 50)(images))
    hidden = middle()(keras.layers.Dense(width, "tanh", trainable=False)(pixels))
    heads = [keras.layers.Dense(size)(hidden) for size in (8, 2)]
    drawn = keras.layers.Reshape((16, 16, 3))(keras.layers.Dense(768)(keras.ops.hstack(codes)))
    return keras.Model(images, heads), keras.Model(codes, PixelScale(128, 50, invert=True)(drawn))


@pytest.mark.usefixtures("no_report", "quick_export")
def test_networks_resume_and_are_exported_and_their_frozen_layers_stay(folder, tmp_path):
    paths = sorted(folder.glob("*/*.png"))

    def fitted(networks, steps):
        sizes = {"content_dims": 4, "transformation_dims": 1, "image_size": 16, "keep": "last"}
        groups = [path.parent.name for path in paths]
        return fit(paths, groups, run_dir=tmp_path, networks=networks, steps=steps, **sizes)

    networks = own_networks()
    given = networks[0].get_weights()
    fitted(networks, 10)
    model = fitted(own_networks(), 20)
    kernel, _, gain, *_ = model.model.encoder.get_weights()
    np.testing.assert_array_equal(kernel, given[0])
    assert not np.array_equal(gain, given[2])
    np.testing.assert_equal(networks[0].get_weights(), given)
    assert any(np.array_equal(np.load(p), kernel) for p in tmp_path.glob("checkpoints/frozen-*"))
    served = tf.saved_model.load(str(tmp_path / "saved_model/2")).signatures["encoder"]
    content = served(image=tf.io.decode_png(paths[0].read_bytes())[None])["content"]
    np.testing.assert_allclose(content, model.embed(paths[0]).content, atol=1e-4)

    assert TrainedModel(tmp_path, custom_objects={"Gain": Gain}).name == model.name
    assert keras.models.load_model(tmp_path / "model.keras", {"Gain": Gain}).digest == model.name
    with pytest.raises(UserError, match="custom_objects"):
        TrainedModel(tmp_path)
    with pytest.raises(UserError, match="other networks"):
        fitted(own_networks(width=13), 30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"networks": own_networks(middle=lambda: keras.layers.Lambda(lambda x: x))}, "no Lambda"),
        ({"networks": own_networks(), "content_dims": 5}, r"Expected an encoder.*\(None, 10\)"),
        ({"networks": own_networks()[0]}, r"\(encoder, decoder\)"),
        ({"networks": [*own_networks(), "fast"]}, r"\(encoder, decoder\)"),
        ({"networks": [None, "fast"]}, r"\(encoder, decoder\)"),
        ({"model": keras.Model}, "a subclass of"),
        ({"model": AgreeingGVAE, "disagreement_weight": -1}, "a number of 0 or more"),
        ({"model": "gvae", "disagreement_weight": 1}, "no option disagreement_weight"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_training(folder, tmp_path, options, message):
    sizes = {"content_dims": 4, "transformation_dims": 1, "image_size": 16, "steps": 1}
    with pytest.raises(ValueError, match=message):
        fit(folder, run_dir=tmp_path, **sizes | options)
    assert not RunDirectory(tmp_path).manifest.exists()
