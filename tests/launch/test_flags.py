import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gvae_tf import data, models
from gvae_tf.config import models as model_catalogue
from gvae_tf.config.data import BUILT_IN
from gvae_tf.config.flagfiles import PRESETS, flagfile_text
from gvae_tf.config.run import CATALOGUES
from gvae_tf.training.new_model import new_model
from gvae_tf.training.run_directory import RunDirectory
from launch.command import parse
from launch.reproduce import plan, reproduce_flags
from tests.launch.commands import command, settings
from tests.models.small import DIMS, IMAGES, with_own_networks


def test_flags_offer_what_the_package_has():
    assert all(callable(part.load()) for one in CATALOGUES.values() for part in one.values())
    assert [part.load().name for part in BUILT_IN.values()] == list(BUILT_IN)
    assert all(part.load().SETTINGS is part.settings for part in model_catalogue.MODELS.values())


@pytest.mark.parametrize("preset", sorted(path.name for path in PRESETS.glob("*.flags")))
def test_presets_parse(preset):
    if "launch.reproduce" in (PRESETS / preset).read_text():
        assert len(plan(parse(reproduce_flags(), [f"--flagfile={preset}"]))) >= 4
        return
    run = SimpleNamespace(**settings(f"--flagfile={preset}").values())
    if run.model == "gvae":
        assert run.reconstruction_weight == run.content_kl_weight == 1
        assert run.transformation_kl_weight == 1
    if preset.startswith("paper"):
        small = run.dataset in ("chairs", "kth")
        assert (run.networks, run.group_size, run.batch_size, run.steps) == ("paper", 5, 100, 30001)
        assert (run.content_dims, run.transformation_dims) == (100, 2 if small else 3)
        assert (run.learning_rate, run.adam_beta_2, run.schedule) == (1e-3, 0.999, "constant")


@pytest.mark.parametrize("model", ["contrastive_gvae", "contrastive"])
def test_the_recipe_is_one_for_all_data_but_for_the_budget(model):
    free = ("dataset", "minutes")
    recipes = []
    for preset in ("sprites", "lpc", "kth", "eth80", "yaleb", "rotated_mnist", "utkface"):
        run = settings(f"--flagfile={preset}.flags", f"--model={model}")
        recipes.append(
            {k: v for k, v in run.values().items() if k not in (*free, *vars(run.data_options))}
        )
    assert all(recipe == recipes[0] for recipe in recipes)


@pytest.mark.parametrize("model", models.MODELS)
def test_a_models_flags_have_the_defaults_of_its_class(model):
    made = models.MODELS[model]((16, 16, 1))
    options = settings("--dataset=kth", f"--model={model}").model_options
    assert options == made.settings


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gvae", 3),
        ("nested_vae", 5),
        ("dip_vae_i", 3),
        ("info_vae", 3),
        ("contrastive_gvae", 7),
        ("contrastive", 3),
    ],
)
def test_every_weight_flag_changes_the_loss(name, count):
    images = data.GroupedImages(IMAGES[:, 0], np.zeros(4, int))
    networks = with_own_networks(name).networks
    sizes = [f"--{option}={size}" for option, size in DIMS.items()]

    def loss(*arguments):
        run = settings("--dataset=kth", f"--model={name}", *sizes, *arguments)
        model = new_model(run, images, RunDirectory(""), networks)
        model(IMAGES)
        return float(sum(model.losses))

    weights = [
        option for option in models.MODELS[name].SETTINGS.declared() if option.endswith("_weight")
    ]
    assert (usual := loss()) == loss()
    assert len({usual, *(loss(f"--{weight}=3") for weight in weights)}) == 1 + count


def test_a_flag_for_one_model_counts_for_it_alone_and_in_its_place(tmp_path):
    (tmp_path / "tuned").write_text("--dataset=kth\n--seed=1\n--VAE.seed = 2\n--mlvae.seed=3\n")

    def seed(*arguments):
        return settings(f"--flagfile={tmp_path / 'tuned'}", *arguments).training.seed

    assert [seed(), seed("--model", "vae"), seed("--model=mlvae")] == [1, 2, 3]
    assert seed("--seed=4", "--model=vae") == 4
    assert [seed("--papers.seed=5"), seed("--papers.seed=5", "--model=contrastive")] == [5, 1]


def test_the_later_budget_wins():
    by_steps = settings("--flagfile=sprites.flags", "--steps=7").training
    by_time = settings("--steps", "7", "--flagfile", "sprites.flags").training
    assert (by_steps.steps, by_steps.minutes, by_time.steps, by_time.minutes) == (7, None, None, 3)


def test_a_local_flagfile_comes_first_and_may_build_on_its_namesake(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sprites.flags").write_text("--flagfile=sprites.flags\n--seed=9\n")
    run = settings("--flagfile=sprites.flags")
    assert (run.dataset, run.training.seed) == ("drawn_sprites", 9)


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
    (tmp_path / "flags.txt").write_text(flagfile_text(run.values()), encoding="utf-8")
    assert settings(f"--flagfile={tmp_path / 'flags.txt'}") == run


@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("--model=gave", "--model=gave: expected one of gvae, mlvae, vae"),
        ("--gave.seed=1", "before the dot, expected one of gvae"),
        ("--vae.sead=1", "a model has no such flag"),
        ("--gvae.seed=x", "expected a whole number"),
        ("--left_out_angle=20", "expected one of 0, 15, 30"),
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
