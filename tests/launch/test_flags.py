import dataclasses
import subprocess
import sys

import numpy as np
import pytest

from gvae_tf import data, models, networks
from gvae_tf.training.new_model import new_model
from launch import train_flags
from launch.command import parse
from launch.flagfiles import PRESETS, flagfile_text
from launch.reproduce import plan, reproduce_flags
from tests.launch.commands import command, settings


def test_flags_offer_what_the_package_has():
    assert list(train_flags.DATASETS) == list(data.DATASETS)
    assert list(train_flags.MODELS) == list(models.MODELS)
    assert list(train_flags.NETWORKS) == list(networks.NETWORKS)


@pytest.mark.parametrize("preset", sorted(path.name for path in PRESETS.glob("*.flags")))
def test_presets_parse(preset):
    if preset.startswith("table"):
        assert len(plan(parse(reproduce_flags(), [f"--flagfile={preset}"]))) >= 12
        return
    run = settings(f"--flagfile={preset}")
    assert [run.reconstruction_weight, run.content_kl_weight, run.transformation_kl_weight] == [
        1
    ] * 3
    if preset.startswith("paper"):
        small = run.dataset in ("chairs", "kth")
        assert (run.networks, run.group_size, run.batch_size, run.steps) == ("paper", 5, 100, 30001)
        assert (run.content_dims, run.transformation_dims) == (100, 2 if small else 3)
        assert (run.learning_rate, run.adam_beta_2, run.schedule) == (1e-3, 0.999, "constant")


def test_every_weight_flag_changes_the_loss():
    images = np.random.default_rng(0).integers(256, size=(4, 16, 16, 1), dtype=np.uint8)

    def loss(*arguments):
        run = settings("--dataset=kth", *arguments)
        model = new_model(run, data.GroupedImages(images, np.zeros(4, int)))
        model(images[None])
        return float(sum(model.losses))

    weights = [name for name in train_flags.train_flags() if name.endswith("_weight")]
    assert len(weights) == 3
    assert loss() == loss()
    assert len({loss(), *(loss(f"--{name}=3") for name in weights)}) == 4


def test_the_later_budget_wins():
    by_steps = settings("--flagfile=sprites.flags", "--steps=7")
    by_time = settings("--steps", "7", "--flagfile", "sprites.flags")
    assert (by_steps.steps, by_steps.minutes, by_time.steps, by_time.minutes) == (7, None, None, 3)


def test_a_local_flagfile_comes_first_and_may_build_on_its_namesake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sprites.flags").write_text("--flagfile=sprites.flags\n--seed=9\n")
    run = settings("--flagfile=sprites.flags")
    assert (run.dataset, run.seed) == ("drawn_sprites", 9)


def test_flagfiles_as_people_type_them(tmp_path):
    text = (
        "\ufeff# mine\r\n\r\n  --dataset = KTH \r\n--seed 4  # lucky\r\n--model='vae'\r\n-steps=3"
    )
    (tmp_path / "typed").write_bytes(text.encode())
    expected = settings("--dataset=kth", "--seed=4", "--model=vae", "--steps=3")
    assert settings(f"--flagfile={tmp_path / 'typed'}") == expected


def test_written_flagfiles_read_back(tmp_path):
    folder = tmp_path / 'Zoë\'s "data" #1 --new'
    folder.mkdir()
    run = settings("--dataset=kth", f"--data_dir={folder}", "--learning_rate=1e-5")
    (tmp_path / "flags.txt").write_text(flagfile_text(dataclasses.asdict(run)), encoding="utf-8")
    assert settings(f"--flagfile={tmp_path / 'flags.txt'}") == run


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--model=gave", "--model=gave: expected one of gvae, mlvae, vae"),
        ("--dataset=cats", "expected one of drawn_sprites"),
        ("--group_size=0", "expected a whole number from 1"),
        ("--batch_size=16000", "--group_size times --batch_size must be"),
        ("--steps=1.5", "expected a whole number"),
        ("--minutes=nan", "expected a number above 0"),
        ("--content_kl_weight=-1", "expected a number of 0 or more"),
        ("--data_dir=no/such/folder", "nothing at that path"),
        ("--stepz=3", "Did you mean: steps"),
        ("--flagfile=cats.flags", "give a path, or one of"),
        ("steps=3", "write flags as --name=value"),
    ],
)
def test_a_bad_flag_gets_one_line(argument, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("launch.train", "--flagfile=sprites.flags", argument) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "module", ["launch.train", "launch.evaluate", "launch.reproduce", "export.saved_model"]
)
@pytest.mark.parametrize(("arguments", "text"), [(["--help"], "--flagfile"), ([], "is missing")])
def test_help_and_flag_errors_do_not_wait_for_tensorflow(module, arguments, text):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", module, *arguments],
        capture_output=True,
        text=True,
    )
    assert process.returncode == (0 if arguments else 2)
    assert text in process.stdout + process.stderr
    assert "tensorflow" not in process.stderr
