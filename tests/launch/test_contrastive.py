import sys

import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import pipeline
from gvae_tf.results import read_results
from gvae_tf.training.run_directory import RunDirectory
from tests.launch.commands import (
    SHORT_RUN,
    checkpoint_values,
    command,
    copying,
    last_error,
    train,
    train_step,
)
from tests.test_examples import figures

pytestmark = pytest.mark.usefixtures("few_swaps", "short_curves")
FEW = ("--model=contrastive_gvae", "--training_classes=6", "--content_dims=8", "--steps=70")
# The default decoder has its runs in tests/swaps and tests/own, and takes longer to trace.
FEW += ("--decoder=conv",)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """With no report or export, which tests/own/test_commands.py has of this model."""
    folder = tmp_path_factory.mktemp("contrastive_gvae") / "run"
    with pytest.MonkeyPatch.context() as patch, copying(folder, 64, folder.with_name("broken")):
        patch.setattr(pipeline, "mend_export", lambda _: True)
        patch.setattr(pipeline, "report", lambda _: None)
        assert train(folder, *FEW) == 0
    return folder


@pytest.fixture(scope="module")
def rival(tmp_path_factory):
    folder = tmp_path_factory.mktemp("contrastive") / "run"
    assert train(folder, "--model=contrastive") == 0
    return folder


def test_six_classes_are_enough_to_beat_raw_pixels(run):
    results = read_results(run / "metrics.json")
    assert not results.collapsed
    assert results.few_shot[1].mean > results.baselines.pixels[1].mean + 5
    assert results.notes == ["It trained on only 6 classes."]
    stages = RunDirectory(run).read_settings().stages
    assert [(stage.trains.split(",")[-1], stage.optimizer) for stage in stages] == [
        ("content_encoder", "muon"),
        ("decoder", "muon"),
    ]


@pytest.mark.usefixtures("no_report")
def test_evaluate_finds_the_same_classes(run):
    before = (run / "metrics.json").read_text()
    assert command("launch.evaluate", f"--run_dir={run}") == 0
    assert (run / "metrics.json").read_text() == before


def test_a_resumed_run_has_the_alterations_and_momentum_of_an_unbroken_one(run, capsys):
    train_step(broken := run.with_name("broken"), *SHORT_RUN, *FEW)
    assert "from step 60" in capsys.readouterr().out
    np.testing.assert_equal(checkpoint_values(broken), checkpoint_values(run))


def test_the_rival_is_scored_and_served_without_a_decoder(rival):
    results = read_results(rival / "metrics.json")
    assert results.few_shot[1].mean > results.baselines.pixels[1].mean + 5
    assert (results.leak, results.swap_error) == (None, None)
    page = (rival / "report.html").read_text()
    assert "cannot draw" in page
    assert "told only which training images belong together" in page
    served = tf.saved_model.load(str(rival / "saved_model" / "1")).signatures
    assert set(served) == {"encoder", "encoder_bytes", "serving_default"}
    assert set(served["encoder"](image=tf.zeros((1, 64, 64, 3), tf.uint8))) == {"content"}


def test_the_example_classifier_beats_chance(rival, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["classifier.py", str(rival / "model.keras")])
    accuracy, chance = figures("classifier.py", capsys, r"([\d.]+)%")
    assert accuracy > 2 * chance


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--group_size=1"], "learns from pairs"),
        (["--batch_size=1"], "compares groups"),
        (["--splice_share=2"], "a number from 0 to 1"),
        (["--contrast_weight=0", "--altered_contrast_weight=0"], "needs a --contrast_weight"),
        (["--training_classes=9999"], "lower --training_classes"),
    ],
)
def test_refusals(arguments, message, tmp_path, capsys):
    assert train(tmp_path / "run", "--model=contrastive", *arguments)
    assert message in last_error(capsys)
    assert not (tmp_path / "run").exists()
