"""Runs of several stages, and what their checkpoints hold."""

import signal

import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import Contrastive, pipeline
from gvae_tf.config import Run
from gvae_tf.config.training import Stage
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.errors import UserError
from gvae_tf.training.history import History, Mark
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.schedule import is_finished, learning_rate, stage_spent
from gvae_tf.training.stages import staged
from tests.launch.commands import at_step, name_layers_anew, settings

IMAGES = np.random.default_rng(0).integers(256, size=(56, 16, 16, 3), dtype=np.uint8)
CONTENT = "trains=content_encoder terms=contrast,class_spread:0.2 share=2"
DRAWING = "trains=decoder,transformation_encoder terms=reconstruction optimizer=adam"
TWO = {
    "dataset": "arrays",
    "model": "contrastive_gvae",
    "stages": f"{CONTENT}; {DRAWING}",
    "steps": 9,
    "batch_size": 4,
    "checkpoint_steps": 2,
    "encoder_width": 4,
    "decoder_width": 8,
}


def trained(path, **changes):
    name_layers_anew()
    run = RunDirectory(path)
    pipeline.train(Run.of(TWO | changes), run, from_arrays(IMAGES, np.arange(56) // 4, None, None))
    return run


def tensors(run):
    return run.checkpoints.latest().tensors


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("stages"))


@pytest.fixture(scope="module")
def stopped(tmp_path_factory):
    """The tensors before training and at the first stage's end, and the run after its resuming."""
    run, states = RunDirectory(tmp_path_factory.mktemp("stopped")), []
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        at_step(patch, 0, lambda: states.append(tensors(run)))
        at_step(patch, 5, lambda: signal.raise_signal(signal.SIGTERM))
        trained(run.path)
    assert run.read_history().stage_steps == [6]
    return *states, tensors(run), trained(run.path)


def test_each_stage_moves_its_own_weights_by_its_own_terms(stopped):
    start, middle, run = stopped
    first, second = (
        {name for name in start if not np.array_equal(before[name], after[name])}
        for before, after in ((start, middle), (middle, tensors(run)))
    )
    assert {"model/encoder/Conv2D/kernel", "model/encoder/BatchNorm/moving_mean"} <= first
    assert {"model/decoder/CellDense/kernel", "model/encoder/CellDense/kernel"} <= second
    assert first & second <= {"model/sample/seed_generator_state"}
    history = run.read_history()
    assert history.stage_steps == [6, 3]
    assert set(history.points[5].terms) == {"loss", "contrast", "class_spread"}
    terms, last = history.points[5].terms, history.points[-1].terms
    assert terms["loss"] == pytest.approx(10 * terms["contrast"] + 15 * terms["class_spread"])
    assert last["loss"] == pytest.approx(last["reconstruction"] * 784 / 768)
    # Adam has a velocity for a kernel, and Muon has none.
    assert not middle["optimizer/encoder/Conv2D/kernel/velocity"].any()
    assert tensors(run)["optimizer/decoder/CellDense/kernel/velocity"].any()
    assert tensors(run)["optimizer/iterations"] == 3


def test_a_run_resumes_exactly_across_a_stages_end(stopped, unbroken):
    np.testing.assert_equal(tensors(stopped[-1]), tensors(unbroken))


def test_two_replicas_take_the_same_steps_across_a_stages_end(tmp_path):
    # So small a rate that the optimiser's momentum is a sum of gradients at the first weights.
    slow = {"steps": 4, "schedule": "constant", "learning_rate": 1e-7, "model": "gvae"}
    slow["stages"] = "trains=content_encoder terms=content_kl share=2; trains=decoder"
    one, two = (trained(tmp_path / f"{n}", **slow, replicas=n, steps_a_call=4 // n) for n in (1, 2))
    ours, expected = (
        np.concatenate([state[name].ravel() for name in sorted(state) if "momentum" in name])
        for state in map(tensors, (two, one))
    )
    assert two.read_history().stage_steps == [3, 1]
    assert np.linalg.norm(ours - expected) < 1e-3 * np.linalg.norm(expected)


def test_frozen_weights_are_stored_once_and_checked(unbroken):
    folder = unbroken.checkpoints.folder
    frozen = [np.load(path) for path in folder.glob("frozen-*")]
    kernel = tensors(unbroken)["model/encoder/Conv2D_2/kernel"]
    assert sum(np.array_equal(one, kernel) for one in frozen) == 1
    for step in (8, 9):
        names = tf.train.load_checkpoint(str(folder / f"ckpt-{step}")).get_variable_to_shape_map()
        assert "model/decoder/Dense/kernel" in names and not any("Conv2D" in n for n in names)
    assert len(frozen) <= sum(name.startswith("model/encoder") for name in tensors(unbroken))

    path = max(folder.glob("frozen-*"), key=lambda path: path.stat().st_size)
    intact = path.read_bytes()
    path.write_bytes(intact[:-1] + bytes([intact[-1] ^ 1]))
    with pytest.raises(UserError, match="is damaged"):
        unbroken.load_model()
    path.write_bytes(intact)


def test_the_stored_model_is_whole_and_its_flags_repeat_the_stages(unbroken):
    model = keras.models.load_model(unbroken.keras_model)
    assert model.digest == unbroken.load_model()[0].digest
    assert all(layer.trainable for layer in model.encoder.layers)
    again = settings(f"--flagfile={unbroken.flags}")
    assert [stage.share for stage in again.stages] == [6, 3]
    assert not again.conflicts(Run.of(TWO))
    assert "stages" in again.conflicts(Run.of(TWO | {"stages": f"{CONTENT}; trains=decoder"}))


def test_a_stage_goes_on_from_the_best_weights_of_the_one_before(tmp_path, monkeypatch):
    real, best = History.add_validation, []

    def only_the_first_of_stage_one(history, score):
        return (history.stage or not history.validations) and real(history, score)

    monkeypatch.setattr(History, "add_validation", only_the_first_of_stage_one)
    run = RunDirectory(tmp_path)
    at_step(monkeypatch, 4, lambda: best.append(tensors(run)))
    name = "encoder/Conv2D/kernel"
    final = tensors(trained(tmp_path, keep="best"))
    np.testing.assert_array_equal(final[f"model/{name}"], best[0][f"best/{name}"])
    assert not np.array_equal(best[0][f"model/{name}"], best[0][f"best/{name}"])
    assert f"best/{name}" not in final


def test_a_layer_with_statistics_alone_goes_on_gathering_them():
    normalise = keras.layers.BatchNormalization(center=False, scale=False)
    encoder = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(8), normalise])
    copy = staged(Contrastive((16, 16, 3), 4, encoder), Stage())
    copy(IMAGES.reshape(14, 4, 16, 16, 3), training=True)
    assert copy.encoder.layers[-1].moving_mean.numpy().any()


def test_each_stage_has_its_own_schedule_and_never_comes_back():
    run = Run.of({"dataset": "kth", "steps": 1000, "stages": "learning_rate=1; learning_rate=2"})
    ended = [Mark(500, 0.0)]
    assert [learning_rate(run, History(step)) for step in (0, 250, 375)] == [0.02, 1, 0.5]
    rates = [learning_rate(run, History(step, stage_ends=ended)) for step in (500, 750, 875)]
    assert rates == [0.04, 2, 1]
    end = History(1000, stage_ends=ended)
    assert is_finished(run, end) and not is_finished(run, History(500))
    assert stage_spent(run.replacing(steps=5500), end) == pytest.approx(0.1)
    lopsided = run.replacing(steps=3, stages="share=1000; share=1")
    assert stage_spent(lopsided, History(2)) == 1


@pytest.mark.parametrize(
    ("stages", "message"),
    [
        ("trains=tail", "names the part 'tail': this model has encoder, decoder, content_encoder"),
        ("trains=head", "those of a run with a trunk"),
        ("share=1; terms=beauty", "names the term 'beauty'"),
        ("terms=contrast:much", "A factor in a stage"),
        ("share=1; trains=decoder terms=contrast", "No term of stage 2 reaches"),
        ("trains=decoder, encoder", "must be words such as"),
        ("trains", "must be words such as"),
        ("share=0", "expected a number above 0"),
        ("share=1;" * 10, "give more --steps"),
    ],
)
def test_a_stage_that_cannot_work_is_refused_before_any_training(tmp_path, stages, message):
    with pytest.raises(UserError, match=message):
        trained(tmp_path, stages=stages)
    assert not RunDirectory(tmp_path).manifest.exists()
