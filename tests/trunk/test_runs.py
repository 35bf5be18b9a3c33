"""Whole runs with a tiny trunk."""

import json
import shutil
import signal

import keras
import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from gvae_tf import pipeline
from gvae_tf.config.trunks import DEFAULT_TRUNK
from gvae_tf.data import GroupedImages
from gvae_tf.errors import UserError
from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.networks import TrunkEncoder
from gvae_tf.networks.pretrained import load_trunk, trunk_folder
from gvae_tf.pipeline.preparing import dataset_of
from gvae_tf.results import read_results
from gvae_tf.training import plans
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.trunk import lessons
from gvae_tf.training.trunk.features import Features
from gvae_tf.use import TrainedModel, fit
from tests.launch.commands import (
    at_step,
    command,
    eager_steps,
    last_error,
    settings,
    train_step,
)

SMALL = ("--encoder_width=4", "--decoder_width=8", "--batch_size=4", "--trunk_precision=float32")
pytestmark = pytest.mark.usefixtures("short_curves")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """Tall pictures of coloured blocks, each class with its own, under heavy noise."""
    folder, random = tmp_path_factory.mktemp("photos"), np.random.default_rng(0)
    for number in range(16):
        place = folder / ("train", "validation", "train", "test")[number % 4] / str(number)
        place.mkdir(parents=True)
        for index, noise in enumerate(random.integers(-90, 90, (6, 4, 2, 3))):
            blocks = np.random.default_rng(number).integers(90, 166, (4, 2, 3)) + noise
            Image.fromarray(np.uint8(blocks)).resize((120, 240), 0).save(place / f"{index}.png")
    return folder


@pytest.fixture(scope="module")
def flags(photos, tiny_trunk):
    """Of `auto`, on a hub whose trunk is the tiny one."""
    with pytest.MonkeyPatch.context() as patch:
        for module in ("pipeline.planning", "networks.pretrained"):
            patch.setattr(f"gvae_tf.{module}.trunk_folder", lambda _: tiny_trunk)
        patch.setattr(plans, "TRIAL_STEPS", 30)
        patch.setattr(plans, "WORTHY_ODDS", dict.fromkeys(plans.WORTHY_ODDS, 0))
        yield (
            "--flagfile=folder.flags",
            f"--data_dir={photos}",
            "--steps=60",
            "--frozen_blocks=1",
            *SMALL,
        )


@pytest.fixture(scope="module")
def finished(flags, tmp_path_factory):
    run = RunDirectory(tmp_path_factory.mktemp("finished"))
    assert command("launch.train", *flags, f"--run_dir={run.path}") == 0
    return run


@pytest.fixture
def no_hub(monkeypatch):
    for module in ("pipeline.planning", "networks.pretrained"):
        monkeypatch.setattr(f"gvae_tf.{module}.trunk_folder", lambda _: pytest.fail("It asks."))


def tensors(run):
    return RunDirectory(run).checkpoints.latest().tensors


def test_it_tries_both_branches_and_says_what_it_chose(finished):
    stored, history = finished.read_settings(), finished.read_history()
    assert stored.pretrained.trunk == DEFAULT_TRUNK and len(history.stage_steps) == 7
    assert stored.stages[5].sources == ",".join(history.picks[-1].sources)
    card = json.loads((finished.newest_export / "assets.extra/model_card.json").read_text())
    for text in (finished.report.read_text(), " ".join(card["run"]["notes"])):
        assert "The content comes from" in text and DEFAULT_TRUNK in text


def test_tuning_moves_the_upper_blocks_alone(finished, tiny_trunk):
    before = {k: v for k, v in np.load(finished.untuned_trunk).items() if k != "sizes"}
    latest = tensors(finished.path)
    moved = {k for k in before if not np.array_equal(before[k], latest[f"model/encoder/trunk/{k}"])}
    if "untuned" in finished.read_history().picks[-1].sources:
        assert not moved
    else:
        assert {"blocks/1/up", "blocks/2/query", "gain"} <= moved
        assert not any(name.startswith(("embedding", "blocks/0")) for name in moved)


def test_the_untuned_trunk_is_a_baseline(finished, tiny_trunk):
    test = dataset_of(finished.read_settings()).read(["test"])
    rows, columns = finished.load_model(whole=True)[0].encoder.trunk.grid
    codes = load_trunk(str(tiny_trunk), (rows, columns))(test.images)[:, 0].numpy()
    expected = few_shot(codes, test.class_ids)[1].score_by_class.mean
    assert rows > 1.8 * columns
    assert read_results(finished.metrics).baselines.trunk[1].mean == pytest.approx(expected)
    assert "untuned trunk</t" in finished.report.read_text()


@pytest.mark.usefixtures("no_hub", "no_report")
def test_every_form_of_the_model_works_without_the_hub(finished, photos, tmp_path):
    files = sorted(photos.glob("test/*/0.png"))
    model = TrainedModel(finished.path)
    expected = model.embed(files).content
    images = np.stack([pixels for *_, pixels in model.inputs(files)])
    served = tf.saved_model.load(str(finished.newest_export)).signatures
    encoder, _, _ = pipeline.export_litert(finished, tmp_path)
    group = {"images": images[:, None], "mask": np.ones((len(images), 1), bool)}
    for content in (
        keras.models.load_model(finished.keras_model).encode(images).content,
        served["encoder_bytes"](tf.constant([file.read_bytes() for file in files]))["content"],
        served["group_encoder"](**group)["content"],
        tf.lite.Interpreter(str(encoder)).get_signature_runner()(image=images)["content"],
    ):
        np.testing.assert_allclose(content, expected, atol=2e-3)
    swaps = served["swap"](content_image=images, transformation_image=images)["image"]
    assert swaps.shape[1] == 64 < images.shape[1]
    assert pipeline.score(finished, tmp_path).baselines == read_results(finished.metrics).baselines


def test_it_resumes_exactly_in_every_kind_of_stage(finished, flags, tmp_path):
    ends = [end.step for end in finished.read_history().stage_ends]
    for stop in (ends[2] + 1, ends[3] + 2, ends[5] + 2):
        with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
            at_step(patch, stop, lambda: signal.raise_signal(signal.SIGTERM))
            train_step(tmp_path, *flags)
    train_step(tmp_path, *flags)
    np.testing.assert_equal(tensors(tmp_path), tensors(finished.path))


@pytest.mark.full_matrix
def test_its_flags_repeat_it(finished, tmp_path):
    train_step(tmp_path, f"--flagfile={finished.flags}")
    np.testing.assert_equal(tensors(tmp_path), tensors(finished.path))


@pytest.mark.usefixtures("no_hub")
@eager_steps()
def test_a_run_starts_from_its_content_without_the_hub(finished, flags, tmp_path):
    heir = "--model=contrastive", f"--init_from={finished.path}", "--init_part=encoder"
    stage = "--stages=trains=head sources=untuned"
    train_step(tmp_path, *flags, *heir, stage)
    ours, theirs = tensors(tmp_path), tensors(finished.path)
    name = "model/encoder/scratch/Conv2D/kernel"
    np.testing.assert_array_equal(ours[name], theirs[name])
    untuned = np.load(finished.untuned_trunk)["blocks/1/up"]
    np.testing.assert_array_equal(ours["model/encoder/trunk/blocks/1/up"], untuned)
    assert RunDirectory(tmp_path).load_model()[0].encoder.scratch is None


@eager_steps()
def test_a_model_that_picks_the_small_network_holds_no_trunk(flags, tmp_path):
    stages = "--stages=trains=scratch; trains=head sources=scratch"
    train_step(tmp_path, *flags, "--model=contrastive", "--steps=4", stages)
    model = keras.models.load_model(tmp_path / "model.keras")
    assert model.encoder.trunk is None
    assert model.digest == RunDirectory(tmp_path).load_model()[0].digest


@eager_steps()
def test_classes_that_a_stage_holds_out_judge_it_and_are_not_trained_on(
    flags, tmp_path, monkeypatch
):
    real, met = lessons.fit_head, []

    def fit_head(training, validation, dims):
        met.append([one and len(set(one.class_ids)) for one in (training, validation)])
        return real(training, validation, dims)

    monkeypatch.setattr(lessons, "fit_head", fit_head)
    stages = "--stages=trains=trunk held_out=4; trains=head held_out=4; trains=head"
    train_step(tmp_path, *flags, "--model=contrastive", "--steps=3", "--refit", stages)
    assert met == [[12, 4], [16, None]]


@pytest.mark.full_matrix
@pytest.mark.parametrize("device", [("--replicas=2",), ("--compiler=xla", "--steps_a_call=2")])
def test_the_whole_trunk_is_tuned_as_on_a_gpu(flags, tmp_path, device):
    whole = "--frozen_blocks=0", "--token_share=1", "--trunk_precision=mixed_bfloat16"
    stages = "--stages=trains=trunk optimizer=adam; trains=head sources=tuned"
    train_step(tmp_path, *flags, *whole, *device, stages, "--model=contrastive", "--steps=4")
    before = np.load(tmp_path / "untuned_trunk.npz")["embedding/kernel"]
    assert not np.array_equal(tensors(tmp_path)["model/encoder/trunk/embedding/kernel"], before)


def test_a_damaged_copy_of_the_untuned_trunk_is_named(finished, tmp_path):
    shutil.copytree(finished.path, run := tmp_path / "run")
    (run / "untuned_trunk.npz").write_bytes(finished.untuned_trunk.read_bytes()[:-99])
    with pytest.raises(UserError, match=r"untuned_trunk\.npz is missing or damaged"):
        pipeline.score(RunDirectory(run))


def test_features_beyond_the_memory_limit_are_computed_and_not_kept(tiny_trunk):
    images = np.random.default_rng(0).integers(256, size=(70, 28, 28, 3), dtype=np.uint8)
    data, trunk = GroupedImages(images, np.arange(70) // 7), load_trunk(str(tiny_trunk), (2, 2), 1)
    encoder, limit = TrunkEncoder((28, 28, 3), 8, 8, trunk), 7000
    features = Features(data, encoder, "float32", limit)
    np.testing.assert_allclose(features.of_trunk(trunk, None), trunk(images)[:, 0], atol=0.01)
    assert features.tokens(None) is None
    values, rows = features.tokens(20)
    np.testing.assert_allclose(
        values[rows], trunk.lower(data.first(20).images), rtol=1e-3, atol=1e-3
    )
    assert values.nbytes + features.small.images.nbytes <= limit


class TestWithNoHub:
    @pytest.fixture(autouse=True)
    def really_offline(self, flags, monkeypatch):
        for module in ("pipeline.planning", "networks.pretrained"):
            monkeypatch.setattr(f"gvae_tf.{module}.trunk_folder", trunk_folder)

    @pytest.mark.usefixtures("quick_export")
    def test_auto_trains_from_scratch_and_says_so(self, photos, tmp_path, capsys):
        options = {"encoder_width": 4, "batch_size": 4, "model": "contrastive", "image_size": 16}
        fit(photos, run_dir=tmp_path, steps=8, **options)
        run = RunDirectory(tmp_path)
        card = (run.newest_export / "assets.extra/model_card.json").read_text()
        for text in (capsys.readouterr().out, run.report.read_text(), card):
            assert f"trains from scratch, because {DEFAULT_TRUNK} could not be downloaded" in text
        assert settings(f"--flagfile={run.flags}").pretrained.trunk == "none"

    def test_a_named_trunk_is_refused(self, flags, tmp_path, capsys):
        assert command("launch.train", *flags, f"--trunk={DEFAULT_TRUNK}", f"--run_dir={tmp_path}")
        assert "could not be downloaded" in last_error(capsys) and not any(tmp_path.iterdir())
