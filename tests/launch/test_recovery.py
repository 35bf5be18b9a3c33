"""Runs whose files are damaged, and runs at awkward paths."""

import os
import shutil

import keras
import numpy as np
import pytest

from gvae_tf.config.flagfiles import expand, flagfile_text
from gvae_tf.errors import UserError
from gvae_tf.files import checksum
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.use import TrainedModel
from tests.launch.commands import (
    SHORT_RUN,
    checkpoint_values,
    command,
    last_error,
    train,
    train_step,
)
from tests.own.files import save

AWKWARD = os.fsdecode(b"[2026] cats?*\\: 'caf\xe9',\n")


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def garble(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


@pytest.mark.usefixtures("no_report")
def test_what_follows_from_the_weights_is_made_again_at_any_path(finished, tmp_path, capsys):
    run = RunDirectory(shutil.copytree(finished, tmp_path / AWKWARD / "run"))
    for path in (
        run.path / "checkpoints/checkpoint",
        run.keras_model,
        run.flags,
        run.seen,
        run.report,
    ):
        cut(path)
    garble(next(run.checkpoints.folder.glob("ckpt-20.data-*")))
    garble(next((run.saved_model / "1" / "variables").glob("*.data-*")))
    assert train(run.path) == 0
    output = capsys.readouterr().out
    assert "is finished" not in output and "Training" not in output
    assert keras.models.load_model(run.keras_model).digest == TrainedModel(finished).name
    assert not list(run.checkpoints.folder.glob("ckpt-20.*"))
    for name in ("flags.txt", "metrics.json", "checkpoints/checkpoint", "saved_model/1/variables"):
        assert checksum(run.path / name) == checksum(finished / name), name
    assert (
        np.load(run.seen)["names_0"].tolist() == np.load(finished / "seen.npz")["names_0"].tolist()
    )

    output = run.path / ("n" * 251 + ".npz")
    picture = save(tmp_path / AWKWARD / "a.png")
    embed = f"--run_dir={run.path}", f"--input={picture}", f"--projector_dir={run.path / 'shown'}"
    assert command("launch.embed", *embed, f"--output={output}") == 0
    assert np.load(output)["model"] == TrainedModel(finished).name
    assert (run.path / "shown" / "projector_config.pbtxt").exists()


def test_training_goes_on_from_the_other_checkpoint_and_keeps_the_old_model(finished, tmp_path):
    path = shutil.copytree(finished, tmp_path / AWKWARD)
    cut(next(path.glob("checkpoints/ckpt-30.data-*")))
    with pytest.raises(UserError, match=r"(?s)step 30 .* is damaged"):
        TrainedModel(path)
    train_step(path, *SHORT_RUN)
    (kept,) = path.glob("set_aside-*/model.keras")
    assert checksum(kept) == checksum(finished / "model.keras")
    np.testing.assert_equal(
        checkpoint_values(path.rename(tmp_path / "a")), checkpoint_values(finished)
    )
    assert len(os.listdir(tmp_path / "a" / "checkpoints")) == len(
        os.listdir(finished / "checkpoints")
    )


@pytest.mark.parametrize(
    ("pattern", "harm", "message"),
    [
        ("checkpoints/*.index", lambda path: path.write_bytes(b""), "Every checkpoint"),
        ("checkpoints/*.data-*", cut, "Every checkpoint"),
        ("checkpoints/*", os.remove, "no intact checkpoint"),
        ("run.json", os.remove, "run.json is missing"),
    ],
)
def test_with_nothing_to_go_on_from_nothing_changes(run_copy, capsys, pattern, harm, message):
    for path in run_copy.glob(pattern):
        harm(path)
    before = checksum(run_copy)
    assert train(run_copy) == 1
    assert message in last_error(capsys)
    assert checksum(run_copy) == before


def test_a_finished_model_is_not_trained_anew_from_the_first_weights(run_copy):
    with pytest.raises(UserError, match="no intact checkpoint of trained weights"):
        RunDirectory(run_copy).go_back_to(0)


def test_the_runs_records_hold_any_path(run_copy, tmp_path):
    for path in (AWKWARD, "$'a'", 'a" # b', " a "):
        (tmp_path / "a.flags").write_text(flagfile_text({"data_dir": path}), encoding="utf-8")
        assert expand([f"--flagfile={tmp_path / 'a.flags'}"]) == [f"--data_dir={path}"]
    run = RunDirectory(run_copy)
    run.update_manifest(device=AWKWARD)
    assert run.read_manifest().device == AWKWARD
