"""How a run fits its sizes and stages to the budget, the machine and the data."""

import dataclasses

import numpy as np
import pytest

from gvae_tf.config import Run
from gvae_tf.config.trunks import PERCEIVER
from gvae_tf.data import GroupedImages
from gvae_tf.data.resize import height_and_width
from gvae_tf.errors import SettingError
from gvae_tf.networks.pretrained import Architecture
from gvae_tf.pipeline import planning
from gvae_tf.training import plans
from gvae_tf.training.device import choose_device
from gvae_tf.training.history import History, Mark, Pick
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.schedule import is_finished, stage_spent
from gvae_tf.training.trunk.sizes import grid_of

FOLDER = {"dataset": "folder", "model": "contrastive_gvae", "trunk": "auto", "minutes": 10}
DRAWING = "transformation_encoder,decoder"


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.setattr(planning, "trunk_folder", lambda _: None)
    monkeypatch.setattr(planning, "architecture_in", lambda _: Architecture("dinov2", 384, 12, 6))
    monkeypatch.setattr(planning, "load_resnet", lambda _: None)
    monkeypatch.setattr(planning, "quicker_precision", lambda: "mixed_bfloat16")

    def make(shape=(400, 400), count=3000, classes=50, speed=4e11, hardware="CPU", **flags):
        validates, posed = flags.pop("validates", True), flags.pop("posed", True)
        monkeypatch.setattr("gvae_tf.training.trunk.sizes.operations_a_second", lambda _: speed)
        monkeypatch.setattr("gvae_tf.training.drawing.operations_a_second", lambda _: speed / 3)
        monkeypatch.setattr(planning, "has_pose", lambda _: posed)
        settings = Run.of(FOLDER | flags)
        device = dataclasses.replace(choose_device(settings), hardware=hardware)
        made = planning.Plan(settings, RunDirectory(""), device)
        size = height_and_width(made.settings.data_options.image_size, [shape])
        images = np.broadcast_to(np.uint8(0), (count, *size, 3))
        made.complete(GroupedImages(images, np.arange(count) * classes // count), validates)
        return made.settings

    return make


def parts(settings):
    return [stage.trains for stage in settings.stages]


@pytest.mark.parametrize(
    ("shapes", "size"),
    [
        ([(1000, 1000)], (168, 168)),
        ([(1200, 600)], (238, 112)),
        ([(900, 100)], (252, 28)),
        ([(400, 300), (300, 400)], (168, 168)),
        ([(96, 84)] * 3, (96, 84)),
        ([(2, 3)], (8, 8)),
    ],
)
def test_pictures_keep_their_usual_shape_and_are_not_enlarged(shapes, size):
    assert height_and_width("auto168", shapes) == size


def test_tall_pictures_spend_no_patch_on_padding(plan):
    settings = plan(shape=(1200, 600))
    assert settings.data_options.image_size == "112x238"
    assert grid_of((238, 112), settings.pretrained.trunk_size) == (17, 8)
    assert settings.model_options.decoder_size == settings.encoder_options.encoder_size == 64


def test_a_size_that_is_given_stays_that_of_the_drawings(plan):
    settings = plan(image_size=128, trunk_size=224, frozen_blocks=2)
    assert settings.data_options.image_size == "128" and not settings.model_options.decoder_size
    assert (settings.pretrained.trunk_size, settings.pretrained.frozen_blocks) == (224, 2)


def test_a_slow_machine_takes_smaller_and_fewer_pictures(plan):
    quick, slow = (plan(count=100_000, classes=5000, speed=speed) for speed in (4e11, 2e10))
    assert slow.pretrained.trunk_size < quick.pretrained.trunk_size
    counts = [max(stage.pictures or 0 for stage in one.stages) for one in (slow, quick)]
    assert counts[0] < counts[1] < 20_000


@pytest.mark.parametrize(
    ("each", "extra", "side"),
    [(60, "test/a/0.jpg", 224), (400, "test/a/0.jpg", 168), (60, "train/clip.mp4", 168)],
    ids=["few", "many", "a video of unknown length"],
)
def test_few_pictures_leave_the_time_for_larger_ones(plan, tmp_path, each, extra, side):
    names = [f"train/{group}/{n}.jpg" for group in range(50) for n in range(each)]
    for name in [*names, extra]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(b"x")
    table = tmp_path / "all.csv"
    rows = (f"{name},{name.split('/')[1]},{name.split('/')[0]}\n" for name in [*names, extra])
    table.write_text("path,group,split\n" + "".join(rows))
    settings = plan(count=len(names), data_dir=str(table))
    assert settings.data_options.image_size == f"{side}x{side}"
    assert (settings.pretrained.trunk_size, settings.pretrained.frozen_blocks) == (side, 6)


def test_small_pictures_are_enlarged_further_where_they_are_few(plan):
    few, many = (plan(shape=(64, 64), count=count).pretrained for count in (2000, 30_000))
    assert (few.trunk_size, many.trunk_size) == (168, 112)


def test_a_budget_in_steps_gives_the_same_run_on_every_machine(plan):
    assert plan(steps=5000, speed=1e9) == plan(steps=5000, speed=1e12)


def test_a_gpu_tunes_the_whole_trunk_at_224_pixels(plan):
    settings = plan(count=100_000, hardware="GPU, any")
    assert (settings.pretrained.trunk_size, settings.pretrained.frozen_blocks) == (224, 0)
    assert settings.stages[3].pictures == 100_000


def test_the_content_comes_first_and_contrastive_has_nothing_else(plan):
    content = ["scratch", "trunk", "head", "trunk", "scratch", "head"]
    assert parts(plan()) == [*content, DRAWING]
    assert parts(plan(model="contrastive")) == content
    assert parts(plan(trunk="facebook/dinov2-base")) == ["trunk", "head", DRAWING]
    assert parts(plan(trunk="none")) == ["content_encoder", DRAWING]
    assert parts(plan(model="gvae")) == parts(plan(networks="fast")) == [None]


@pytest.mark.parametrize("flags", [{"model": "gvae"}, {"networks": "fast"}, {"steps": 3}])
def test_a_named_trunk_is_refused_where_auto_does_without(plan, flags):
    assert not plan(**flags).pretrained.is_used
    with pytest.raises(SettingError, match="can have no --trunk"):
        plan(trunk="facebook/dinov2-small", **flags)


@pytest.mark.parametrize(
    ("tuned", "scratch", "main"),
    [(50, 15, ["trunk"]), (85, 83, ["trunk", "scratch"]), (60, 97, ["scratch"])],
)
def test_a_branch_that_loses_the_trial_gives_up_its_time(plan, tuned, scratch, main):
    before, pick = plan(), Pick(["tuned"], {"tuned": tuned, "untuned": 40, "scratch": scratch})
    history = History(3, stage_ends=[Mark(1, 1.0), Mark(2, 2.0)], picks=[pick])
    after = plans.after_head(before, history)
    assert parts(after)[3:] == [*main, "head", DRAWING]
    unjudged = plans.after_head(plan(validates=False), history).stages[-2].sources.split(",")
    assert set(unjudged) - {"untuned"} == {part.replace("trunk", "tuned") for part in main}
    assert sum(stage.share for stage in after.stages) == pytest.approx(100, abs=0.1)
    assert plans.after_head(after, history) == after


def test_a_small_network_near_the_ceiling_is_not_lost_to_a_few_held_out_classes(plan):
    pick = Pick(["tuned"], {"tuned": 98.6, "untuned": 90, "scratch": 95})
    history = History(3, stage_ends=[Mark(1, 1.0), Mark(2, 2.0)], picks=[pick])
    judged, unjudged = (plans.after_head(plan(validates=one), history) for one in (True, False))
    assert parts(judged)[3:-2] == ["trunk"] and parts(unjudged)[3:-2] == ["trunk", "scratch"]
    assert judged.stages[-2].sources == unjudged.stages[-2].sources == "tuned,scratch"


def test_with_no_validation_classes_the_trial_holds_some_out(plan):
    assert [stage.held_out for stage in plan(validates=False).stages] == [10] * 3 + [None] * 4
    assert parts(plan(validates=False, classes=8)) == ["trunk", "scratch", "head", DRAWING]


def test_a_larger_budget_trains_the_content_again(plan):
    first = plan(trunk="facebook/dinov2-small", count=9000, classes=900)
    history = History(5000, 600.2, stage_ends=[Mark(900, 480.4), Mark(901, 500.9)])
    assert is_finished(first, history)
    longer = plans.extended(first.replacing(minutes=30), history)
    assert parts(longer) == 2 * parts(first) and stage_spent(longer, history) >= 1
    assert longer.stages[3].share == pytest.approx(960, abs=5)
    assert parts(plans.extended(first.replacing(minutes=10.2), history)) == parts(first)


def test_little_data_is_not_learnt_by_heart(plan):
    settings = plan(count=960, classes=100)
    _, trial, _, main, *_ = settings.stages
    assert main.most_steps * main.images_a_step == 5 * 960 and trial.most_steps < main.most_steps
    ends = [Mark(number, 1.0) for number in (1, 2, 3)]
    assert stage_spent(settings, History(3 + main.most_steps, 60.0, stage_ends=ends)) == 1
    assert plan(count=9600, classes=10).stages[3].most_steps == 160
    for small in (settings.stages[4], plan(count=960, trunk="none").stages[0]):
        assert small.most_steps * small.images_a_step == 200 * 960


def test_a_larger_budget_does_not_tune_a_trunk_that_has_had_its_steps(plan):
    first = plan(trunk="facebook/dinov2-small")
    steps = first.stages[0].most_steps
    history = History(5000, 600.2, stage_ends=[Mark(steps, 80.4), Mark(steps + 1, 99.9)])
    longer = plans.extended(first.replacing(minutes=30), history)
    assert parts(longer)[3:] == ["head", DRAWING] and "tuned" in longer.stages[3].sources.split(",")


def test_more_of_the_trunk_is_tuned_for_small_pictures(plan):
    assert [plan(shape=(side, side)).pretrained.frozen_blocks for side in (64, 400)] == [3, 6]


def test_the_content_is_wider_with_a_trunk_unless_its_size_is_given(plan):
    assert plan().model_options.content_dims == 256
    assert plan(content_dims=128).model_options.content_dims == 128
    assert plan(encoder="fast").model_options.content_dims == 128
    for trunk in ("none", "facebook/dinov2-small"):
        earlier = Run.of(FOLDER | {"trunk": trunk})
        assert not Run.of(FOLDER).continuing(earlier).conflicts(earlier)


def test_the_decoder_grows_with_the_budget_and_on_a_gpu(plan):
    budgets = [{"minutes": 2}, {"minutes": 15}, {"minutes": 60}, {"hardware": "GPU, any"}]
    runs = [plan(trunk="none", **budget) for budget in budgets]
    assert [run.decoder_options.decoder_width for run in runs] == [64, 96, 160, 256]
    assert {(run.decoder, run.pretrained.perceptual) for run in runs} == {("unet", PERCEIVER)}
    assert plan(decoder_width=40).decoder_options.decoder_width == 40
    for own in ({"decoder": "conv"}, {"stages": "share=1"}, {"model": "gvae"}):
        assert not plan(**own).sees_pictures and not plan(**own).pretrained.perceptual


@pytest.mark.parametrize("trunk", ["auto", "none"])
def test_data_without_a_pose_gives_its_time_to_recognition(plan, trunk):
    posed, shelves = (plan(trunk=trunk, posed=posed).stages for posed in (True, False))
    assert shelves[-1].share <= 2 < posed[-1].share
    assert sum(stage.share for stage in shelves) == pytest.approx(100, abs=0.1)
    assert plan(trunk=trunk, posed=False, has_pose=True).stages == posed
