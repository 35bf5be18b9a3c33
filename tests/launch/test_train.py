import json
import os
import re
import signal

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gvae_tf import GVAE, data
from gvae_tf.errors import UserError
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import TrainedModel
from tests.launch.commands import (
    SHORT_RUN,
    at_step,
    checkpoint_values,
    command,
    eager_steps,
    last_error,
    train,
    train_step,
)

pytestmark = pytest.mark.usefixtures("few_swaps")


def metrics(run_dir):
    return json.loads((run_dir / "metrics.json").read_text())


def test_the_run_directory(finished):
    scores = metrics(finished)
    assert scores["few_shot"]["1"]["mean"] > scores["baselines"]["chance"]["1"] == 25
    assert set(scores["few_shot"]["5"]) == {"mean", "std"}
    assert scores["images_per_second"] == pytest.approx(30 * 4 * 5 / scores["seconds"])
    assert (scores["collapsed"], scores["effective_dims"]["transformation"]) == (None, 3)
    tags = EventAccumulator(str(finished / "logs")).Reload().Tags()["tensors"]
    assert {"loss", *GVAE.TERMS, "effective_dims/content"} <= set(tags)
    page = (finished / "report.html").read_text(encoding="utf-8")
    assert f"{scores['few_shot']['1']['mean']:.1f} ±" in page
    mistakes = 2 * len(scores["recognition"]["mistakes"])
    assert (page.count("<img"), page.count('class="explorer"')) == (15 + mistakes, 4)
    assert set(re.findall(r'(?:src|href)="(\w+):', page)) == {"data"}


def test_keras_file_checkpoint_and_saved_model_agree(finished):
    images = data.load("drawn_sprites", "test").images[::50]
    model = keras.models.load_model(finished / "model.keras")
    codes = model.encode(images)
    restored, _ = RunDirectory(finished).load_model()
    np.testing.assert_array_equal(restored.encode(images).content, codes.content)
    loaded = tf.saved_model.load(str(finished / "saved_model/1"))
    for signature in ("encoder", "serving_default"):
        outputs = loaded.signatures[signature](image=images)
        assert set(outputs) == set(codes._fields)
        for name, code in codes._asdict().items():
            np.testing.assert_allclose(outputs[name], code, atol=1e-4)
    drawn = loaded.signatures["decoder"](content=codes.content, transformation=codes.transformation)
    assert drawn["image"].dtype == tf.uint8
    np.testing.assert_allclose(np.int32(drawn["image"]), model.decode(*codes[:2]), atol=1)


def test_a_stopped_run_resumes_to_the_unbroken_runs_state(finished, tmp_path, monkeypatch, capsys):
    at_step(monkeypatch, 12, lambda: signal.raise_signal(signal.SIGTERM))
    repeat = f"--flagfile={finished / 'flags.txt'}"
    assert command("launch.train", repeat, f"--run_dir={tmp_path}") == 130
    assert last_error(capsys) == "Stopped: saved step 13; the same command resumes."
    train_step(tmp_path, repeat)
    assert "from step 13" in capsys.readouterr().out
    assert len(checkpoint_values(finished)) > 100
    np.testing.assert_equal(checkpoint_values(tmp_path), checkpoint_values(finished))


def test_nan_stops_the_run_and_keeps_the_last_good_checkpoint(tmp_path, monkeypatch, capsys):
    at_step(monkeypatch, 19, lambda: float("nan"))
    assert train(tmp_path) == 1
    assert re.match(r"error: The loss turned NaN.*step 10 is kept", last_error(capsys))
    assert RunDirectory(tmp_path).load_model()[1].step == 10
    assert all(np.isfinite(value).all() for value in checkpoint_values(tmp_path).values())
    assert not (tmp_path / "metrics.json").exists()


def test_a_full_disk_is_named_and_leaves_no_model_to_use(tmp_path, monkeypatch, capsys):
    def fill():
        raise tf.errors.ResourceExhaustedError(None, None, "ckpt-10; No space left on device")

    at_step(monkeypatch, 0, fill)
    assert train(tmp_path) == 1
    assert "The disk is full" in last_error(capsys)
    with pytest.raises(UserError, match="only untrained weights"):
        TrainedModel(tmp_path)


@pytest.mark.usefixtures("quick_export", "no_report")
@eager_steps()
def test_a_finished_run_stays_until_its_budget_grows(run_copy, capsys):
    before = metrics(run_copy)
    assert train(run_copy) == 0
    assert "finished, at step 30" in capsys.readouterr().out
    assert metrics(run_copy) == before
    assert train(run_copy, f"--minutes={(before['seconds'] + 0.5) / 60}") == 0
    after = metrics(run_copy)
    assert after["steps"] > 30
    assert after["seconds"] >= before["seconds"] + 0.5
    assert f"--steps={after['steps']}\n" in (run_copy / "flags.txt").read_text()
    assert sorted(os.listdir(run_copy / "saved_model")) == ["1", "2"]


@eager_steps()
def test_init_from_starts_at_the_other_runs_weights(finished, tmp_path, capsys):
    assert train(tmp_path, f"--init_from={finished}", "--content_dims=5") == 1
    assert "give that to start from it" in last_error(capsys)
    train_step(tmp_path, *SHORT_RUN, f"--init_from={finished}", "--model=mlvae", "--steps=1")
    start, end = (RunDirectory(path).load_model()[0].decoder for path in (finished, tmp_path))
    np.testing.assert_allclose(end.get_weights()[0], start.get_weights()[0], atol=1e-3)


@eager_steps()
def test_a_collapsed_run_shows_no_scores_and_is_neither_published_nor_used(tmp_path, capsys):
    assert train(tmp_path, "--networks=paper", "--steps=1") == 1
    output, page = "".join(capsys.readouterr()), (tmp_path / "report.html").read_text("utf-8")
    assert "error: The run collapsed: no transformation dimension is effective" in output
    assert "This run collapsed" in page
    assert "1-shot" not in output + re.sub(r'"data:.*?"', "", page)
    assert metrics(tmp_path)["collapsed"]
    for module in ("export.saved_model", "export.litert", "launch.evaluate"):
        assert command(module, f"--run_dir={tmp_path}", f"--output_dir={tmp_path / 'out'}") == 1
        assert "collapsed" in last_error(capsys)
    assert not {"saved_model", "out"} & set(os.listdir(tmp_path))
    (tmp_path / "metrics.json").unlink()
    with pytest.raises(UserError, match="collapsed"):
        TrainedModel(tmp_path)


def test_a_run_directory_is_never_mixed(run_copy, tmp_path, capsys):
    assert train(run_copy, "--seed=1") == 1
    assert "holds a run with --seed=0" in last_error(capsys)
    assert train(tmp_path) == 1
    assert "holds something other than a run" in last_error(capsys)
    with RunDirectory(run_copy).locked():
        assert train(run_copy) == 1
    assert "Another process is using" in last_error(capsys)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"data_fingerprint": "', '"data_fingerprint": "0', "--init_from"),
        ('"format_version": 2', '"format_version": 3', "upgrade gvae_tf"),
        ('"settings"', "", "run.json is damaged"),
    ],
)
def test_a_run_that_does_not_fit_is_refused(run_copy, capsys, old, new, message):
    manifest = run_copy / "run.json"
    manifest.write_text(manifest.read_text().replace(old, new))
    assert train(run_copy) == 1
    assert message in last_error(capsys)


def test_loading_a_run_refuses_layers_that_carry_code(run_copy):
    images = keras.Input((2,))
    network = keras.Model(images, keras.layers.Lambda(lambda x: x)(images))
    manifest = json.loads((run_copy / "run.json").read_text())
    manifest["model_config"]["networks"][0] = keras.saving.serialize_keras_object(network)
    (run_copy / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(UserError, match="carries code") as refusal:
        RunDirectory(run_copy).load_model()
    assert "arbitrary code" in str(refusal.value.__cause__)


def test_a_real_process_prints_our_lines_alone(real_process):
    folder, process = real_process
    for line in process.stderr.splitlines():
        assert re.fullmatch(r" *\d+% step \d+, loss [\d,.]+, [\d,]+ images/s, [\d:]+ left", line)
    assert re.search(r"Device: (CPU, \d+ cores? with oneDNN|GPU)", process.stdout)
    for label in ("Report", "SavedModel"):
        assert (folder / re.search(rf"{label}: +(.*)", process.stdout)[1]).exists()
