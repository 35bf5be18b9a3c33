"""A catalogue with views, from training to swaps."""

import csv
import io
import re

import numpy as np
import pytest
from PIL import Image

from gvae_tf import data, pipeline
from gvae_tf.pipeline.unseen import unseen
from gvae_tf.results import read_results
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.seen import Seen
from gvae_tf.use import TrainedModel
from tests.launch.commands import (
    checkpoint_values,
    command,
    copying,
    eager_steps,
    last_error,
    train_step,
)
from tests.own.files import save
from tests.swaps import made_up
from tests.swaps.made_up import VIEWS, write_resnet

pytestmark = pytest.mark.usefixtures("few_swaps", "short_curves")
SHORT = ("--flagfile=folder.flags", "--trunk=none", "--image_size=16", "--content_dims=8")
SHORT += ("--encoder_width=8", "--decoder_width=16", "--batch_size=8", "--pose_width=8")
STAGES = (
    "--stages=trains=content_encoder terms=contrast; trains=transformation_encoder,decoder "
    "terms=reconstruction,transformation_kl:0.25,leak learning_rate=0.01 share=9"
)


def subject(number, view):
    """On a floor of its own colour, so that none counts as a copy of another."""
    picture = made_up.subject(number, view)
    picture[13:] = np.random.default_rng([number, 1]).integers(256, size=3)
    return picture


def error(drawn, truth):
    return np.square(np.float32(drawn) / 255 - truth / 255).mean()


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("catalogue"), ["path,group,view,split"]
    for number in range(40):
        for view in VIEWS:
            save(folder / f"item{number}/{view}.png", Image.fromarray(subject(number, view)))
            lines.append(
                f"item{number}/{view}.png,={number},{view},{'train' if number > 7 else 'test'}"
            )
    (folder / "all.csv").write_text("\n".join(lines))
    return folder / "all.csv"


@pytest.fixture(scope="module")
def flags(table, tmp_path_factory):
    perceptual = f"--perceptual={write_resnet(tmp_path_factory.mktemp('resnet'))}"
    return *SHORT, f"--data_dir={table}", "--decoder=unet", perceptual, STAGES, "--steps=300"


@pytest.fixture(scope="module")
def run(flags, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "run"
    with pytest.MonkeyPatch.context() as patch, copying(folder, 295, folder.with_name("broken")):
        patch.setattr(pipeline, "mend_export", lambda _: True)
        assert command("launch.train", *flags, f"--run_dir={folder}", "--checkpoint_steps=290") == 0
    return folder


@pytest.fixture(scope="module")
def model(run):
    return TrainedModel(run)


@pytest.fixture
def swap(run, model, monkeypatch):
    """With the model loaded and traced once."""
    monkeypatch.setattr("gvae_tf.use.TrainedModel", lambda _: model)
    return lambda *arguments: command("launch.swap", f"--run_dir={run}", *arguments)


def test_groups_of_three_give_swaps_far_better_than_any_floor(run):
    results = read_results(run / "metrics.json")
    assert results.swap_error < 0.5 * min(results.baselines.swap_error.values())
    assert results.swap_recognition.pose > 90
    assert RunDirectory(run).read_history().points[-1].terms["perceptual"] > 0
    assert not any("perceiver" in name for name in checkpoint_values(run))


def test_a_resumed_run_ends_with_the_same_weights(run, flags):
    chosen = [flag for flag in flags if not flag.startswith(("--perceptual", "--decoder"))]
    train_step(broken := run.with_name("broken"), *chosen)
    np.testing.assert_equal(checkpoint_values(broken), checkpoint_values(run))


def test_the_report_has_an_explorer_that_needs_no_script_or_network(run):
    page = (run / "report.html").read_text()
    assert "Axis 1, with an effect of" in page and "the mean training picture in that pose" in page
    assert re.findall(r'<label for="views-\d">(\w+)', page) == [*VIEWS]
    assert "<script" not in page and "http" not in page.replace("http-equiv", "").split("base64")[0]
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', page))


def test_a_view_can_be_named_and_several_pictures_given(model):
    cells = model.in_views([subject(0, "left")], ["right", "left"]).cells
    assert error(cells[0, 0], subject(0, "right")) < 0.2 * error(cells[0, 0], subject(0, "left"))
    several = model.swap(
        [subject(0, view) for view in VIEWS], [subject(1, "right")], one_subject=True
    )
    np.testing.assert_array_equal(
        several.cells, model.swap([subject(0, "right")], [subject(1, "right")]).cells
    )
    assert Image.open(io.BytesIO(several._repr_png_())).size == several.picture().size


def test_the_first_axis_moves_the_picture(model):
    cells = model.along_axis([subject(0, "middle")], 1, [-1.5, 1.5]).cells
    assert cells.shape == (2, 1, 16, 16, 3) and error(cells[0], cells[1]) > 1e-3


def test_the_command_sets_a_pose_in_a_matrix_or_an_animation(swap, table, tmp_path):
    content = f"--content={table.parent / 'item0'}"
    for name, arguments, frames in (
        ("axis.png", ["--axis=1", "--amounts=-1,1"], 1),
        ("views.gif", ["--view=left,right", "--one_subject"], 16),
    ):
        assert swap(content, f"--output={tmp_path / name}", *arguments) == 0
        assert frames // 2 < Image.open(tmp_path / name).n_frames <= frames


def test_a_folder_of_swaps_can_be_trained_on_and_is_never_scored(swap, table, tmp_path):
    assert swap(f"--content={table}", "--view=left,right", f"--output={tmp_path}/new/") == 0
    listed = rows(new := tmp_path / "new/swaps.csv")
    drawn = [row for row in listed if row["synthetic"] == "yes"]
    assert len(drawn) == len(list(tmp_path.glob("new/*.png"))) == 240 and len(listed) == 360
    for row in drawn[::37]:
        number, picture = (
            int(row["group"].removeprefix("'=")),
            Image.open(new.with_name(row["path"])),
        )
        errors = {view: error(picture, subject(number, view)) for view in VIEWS}
        assert min(errors, key=errors.get) == row["transformation"]
    dataset = data.open_dataset("folder", new, image_size=16)
    assert dataset.read(["train"]).class_sizes.tolist() == [9] * 32
    assert unseen(dataset.read(["test"]), dataset, Seen()).data.class_sizes.tolist() == [3] * 8


def test_loose_pictures_of_one_name_stay_two_subjects(swap, table, tmp_path):
    files = ",".join(str(table.parent / f"item{number}/left.png") for number in (0, 1))
    assert swap(f"--content={files}", "--axis=1", "--amounts=0", f"--output={tmp_path}/") == 0
    assert len({row["group"] for row in rows(tmp_path / "swaps.csv")}) == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--axis=99"], "has no axis 99"),
        (["--view=top"], "it has left, middle, right"),
        (["--view=left", "--axis=1"], "only one of"),
        (["--amounts=1"], "give --axis"),
        (["--interpolate", "--axis=1"], "--interpolate takes only"),
        (["--output=./"], "is not empty"),
    ],
)
def test_refusals(arguments, message, swap, table, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    mine = save(tmp_path / "mine.png")
    assert swap(f"--content={table.parent / 'item0'}", *arguments)
    assert message in last_error(capsys) and list(tmp_path.iterdir()) == [mine]


@pytest.mark.usefixtures("no_export")
@eager_steps()
def test_data_without_a_pose_gets_no_swaps(table, tmp_path, capsys):
    flags = *SHORT, f"--data_dir={table}", f"--run_dir={tmp_path / 'run'}", "--steps=20"
    assert command("launch.train", *flags, "--nohas_pose") == 0
    page = (tmp_path / "run/report.html").read_text()
    assert "It cannot redraw this data" in page and "Swaps" not in page
    assert read_results(tmp_path / "run/metrics.json").swap_error is None
    swap = "launch.swap", f"--run_dir={tmp_path / 'run'}", f"--content={table.parent / 'item0'}"
    assert command(*swap, f"--output={tmp_path}/new/") and not (tmp_path / "new").exists()
    assert "cannot redraw" in last_error(capsys)
    assert command(*swap, f"--output={tmp_path}/a.png") == 0
    assert "cannot redraw" in last_error(capsys)
