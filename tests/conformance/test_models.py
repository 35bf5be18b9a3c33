"""Every model through every way in which Keras and TensorFlow run one."""

import collections
import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from gvae_tf import FusedAdam
from gvae_tf.models import MODELS, ContentEncoder
from gvae_tf.serving import add_version
from tests.models.small import BATCH, IMAGES, SHAPE, batches_of, matrix, small, with_own_networks

# One model of each kind, for what all of that kind share.
KINDS = ("gvae", "nested_vae", "info_vae", "contrastive_gvae", "contrastive")
MATRIX = matrix(MODELS, KINDS)
# The step of contrastive_gvae holds all of that of contrastive.
STEPS = matrix(MODELS, set(KINDS) - {"contrastive"})
CLASSES = {**BATCH, "class_id": np.array([0, 1, 2, 0]), "class_size": np.full(4, 30)}
# For tests that leave nothing in a model that the next would mind.
reused = functools.cache(lambda make, name: make(name))


def stepped(model, batch=CLASSES, run_eagerly=False):
    """The logs of one step of plain descent, and what it took off the weights."""
    before = np.concatenate([weight.ravel() for weight in model.get_weights()])
    model.compile(keras.optimizers.SGD(1.0), run_eagerly=run_eagerly)
    logs = model.fit(batches_of(batch), shuffle=False, verbose=0).history
    after = np.concatenate([weight.ravel() for weight in model.get_weights()])
    return {term: values[0] for term, values in logs.items()}, before - after


def distance(ours, expected):
    return np.linalg.norm(ours - expected) / np.linalg.norm(expected)


def decoded_from(model, codes):
    return {name: getattr(codes, name) for name in model.DECODES_FROM}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *(pytest.param(*row.values, {}, marks=row.marks) for row in STEPS),
        ("gvae", {"networks": "paper"}),
        pytest.param("beta_vae", {"networks": "paper"}, marks=pytest.mark.full_matrix),
        pytest.param("beta_vae", {"networks": "conv"}, marks=pytest.mark.full_matrix),
    ],
)
def test_fit_evaluate_save_and_load(name, arguments, tmp_path):
    weight = next(
        option
        for option in reversed(MODELS[name].SETTINGS.declared())
        if option.endswith("_weight")
    )
    model = small(name, **arguments, **{weight: 2.0})
    model.compile(keras.optimizers.Adam(3e-3))
    validation = {"validation_data": (IMAGES[:2],), "validation_freq": 5}
    repeated = np.concatenate([IMAGES] * 5)
    logs = model.fit(repeated, batch_size=4, epochs=5, verbose=0, **validation).history
    assert set(logs) == {
        prefix + term for term in ("loss", *model.TERMS) for prefix in ("", "val_")
    }
    assert logs["loss"][-1] < logs["loss"][0]

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert type(loaded) is type(model)
    assert (loaded.settings, loaded.seed) == (model.settings, 0)
    assert int(loaded.optimizer.iterations) == 25
    codes = model.encode(IMAGES[0])
    np.testing.assert_array_equal(np.hstack(loaded.encode(IMAGES[0])), np.hstack(codes))
    if inputs := decoded_from(model, codes):
        np.testing.assert_array_equal(loaded.decode(**inputs), model.decode(**inputs))

    def loss(twin):
        for variable in twin.variables:
            if variable.name == "seed_generator_state":
                variable.assign([7, 0])
        twin(BATCH)
        return float(sum(twin.losses))

    assert loss(loaded) == pytest.approx(loss(model), rel=1e-6)


@pytest.mark.parametrize("name", STEPS)
def test_xla_step_agrees_with_the_plain_one(name, with_xlas_draws):
    make = small if name in ("gvae", "contrastive_gvae") else with_own_networks
    plain, compiled = make(name), make(name)

    def step(model, **options):
        """Its logs, and Adam's momentum, which is a tenth of the gradient."""
        model.compile(FusedAdam(), **options)
        before = model.encoder.get_weights()[0]
        logs = model.train_on_batch(CLASSES, return_dict=True)
        moved = np.abs(model.encoder.get_weights()[0] - before).max()
        assert moved == pytest.approx(1e-3, rel=0.01)
        momenta = [model.optimizer.moments(weight)[0] for weight in model.trainable_weights]
        return logs, np.concatenate(list(map(np.ravel, momenta)))

    expected_logs, expected = with_xlas_draws(step, plain, run_eagerly=True)
    logs, momentum = step(compiled, jit_compile=True)
    assert logs == pytest.approx(expected_logs, rel=1e-4)
    assert distance(momentum, expected) < 1e-4


@pytest.mark.parametrize(
    ("make", "name"),
    [
        *(pytest.param(with_own_networks, *row.values, marks=row.marks) for row in STEPS),
        (small, "gvae"),
    ],
)
def test_two_replicas_have_the_gradient_of_one(make, name, two_replicas):
    expected_logs, expected = stepped(make(name), run_eagerly=True)
    with two_replicas.scope():
        logs, gradient = stepped(make(name))
    assert distance(gradient, expected) < 1e-4
    assert logs == pytest.approx(expected_logs, rel=1e-4, abs=1e-5)


def test_a_replica_may_get_no_group(two_replicas):
    with two_replicas.scope():
        logs, gradient = stepped(with_own_networks("contrastive_gvae"), IMAGES[:1])
    assert np.isfinite([*logs.values(), *gradient]).all()


@pytest.mark.parametrize("name", MATRIX)
def test_mixed_precision_has_nearly_the_gradient_of_float32(name, global_policy):
    expected_logs, expected = stepped(with_own_networks(name), run_eagerly=True)
    global_policy("mixed_bfloat16")
    model = with_own_networks(name)
    logs, gradient = stepped(model, run_eagerly=True)
    assert 0 < distance(gradient, expected) < 0.05
    assert logs["loss"] == pytest.approx(expected_logs["loss"], rel=0.02)
    assert {code.dtype for code in model.encode(IMAGES[0])} == {tf.float32}


def test_vectors_pass_under_mixed_precision(global_policy):
    global_policy("mixed_float16")
    terms = MODELS["gvae"]((5,))(np.ones((2, 3, 5), np.float32))
    assert np.isfinite(terms["reconstruction"]).all()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("log_variance", [-1e4, -29.0, 29.0, 1e4])
def test_gradients_are_finite_at_extreme_variances(name, log_variance):
    model = reused(with_own_networks, name)
    for head in model.encoder.layers:
        if head.name.startswith("head"):
            head.bias.assign(np.repeat([0, log_variance], head.units // 2))
    with tf.GradientTape() as tape:
        model(CLASSES, training=True)
        loss = sum(model.losses)
    gradients = tape.gradient(loss, [weight.value for weight in model.trainable_weights])
    assert all(np.isfinite(values).all() for values in (loss, *gradients))


# It is served as gvae is, and tests/serving asks it for every signature.
@pytest.mark.parametrize("name", matrix(MODELS, set(KINDS) - {"contrastive_gvae"}))
def test_the_saved_model_serves_what_the_model_gives(name, tmp_path):
    model = with_own_networks(name)
    served = tf.saved_model.load(str(add_version(model, tmp_path)))
    expected, outputs = model.encode(IMAGES[0]), served.signatures["encoder"](image=IMAGES[0])
    assert set(outputs) == set(expected._fields)
    for output, values in outputs.items():
        np.testing.assert_allclose(values, getattr(expected, output), atol=1e-5)
    names = {"serving_default", "encoder", "encoder_bytes"}
    if codes := decoded_from(model, expected):
        drawn = served.signatures["decoder"](**codes)["image"]
        np.testing.assert_allclose(np.int32(drawn), model.decode(**codes), atol=1)
        names |= {"decoder", "decoder_bytes"}
    if name in ("gvae", "mlvae", "vae", "contrastive_gvae"):
        names |= {"group_encoder", "swap"}
    assert set(served.signatures) == names


@pytest.mark.usefixtures("quick_export")
@pytest.mark.parametrize("name", matrix(["gvae", "contrastive_gvae"], ["gvae"]))
def test_replicas_in_mixed_precision_export_the_plain_graph(
    name, two_replicas, global_policy, tmp_path
):
    def exported(model):
        stored, version = saved_model_pb2.SavedModel(), add_version(model, tmp_path)
        stored.ParseFromString((version / "saved_model.pb").read_bytes())
        nodes = [
            (node.op, node.attr["T"].type, node.attr["DstT"].type, "CPU:1" in node.device)
            for function in stored.meta_graphs[0].graph_def.library.function
            if "traced_" not in function.signature.name
            for node in function.node_def
        ]
        served = tf.saved_model.load(str(version))
        return collections.Counter(nodes), served.signatures["encoder"](image=IMAGES[0])["content"]

    plain = small(name)
    global_policy("mixed_bfloat16")
    with two_replicas.scope():
        mixed = small(name)
        stepped(mixed)
    mixed.set_weights(plain.get_weights())
    (nodes, content), (plain_nodes, plain_content) = exported(mixed), exported(plain)
    assert nodes == plain_nodes
    np.testing.assert_array_equal(content, plain_content)
    assert mixed.encoder.layers[1].compute_dtype == "bfloat16"


@pytest.mark.parametrize("name", ["gvae", "nested_vae"])
def test_the_content_encoder_trains_and_is_saved_inside_another_model(name, tmp_path):
    model = with_own_networks(name)
    content = model.encode(IMAGES[0]).content
    outer = keras.Sequential([keras.Input(SHAPE, dtype="uint8"), ContentEncoder(model)])
    np.testing.assert_array_equal(outer(IMAGES[0]), content)
    outer.compile("sgd", "mse")
    assert set(outer.fit(IMAGES[0], content + 1, verbose=0).history) == {"loss"}
    outer.save(tmp_path / "outer.keras")
    tuned = keras.models.load_model(tmp_path / "outer.keras")(IMAGES[0])
    np.testing.assert_array_equal(tuned, outer(IMAGES[0]))
    assert not np.allclose(tuned, content)
    np.testing.assert_array_equal(model.encode(IMAGES[0]).content, content)
    assert not ContentEncoder(model, trainable=False).trainable_weights


@pytest.mark.parametrize("name", KINDS)
def test_a_code_depends_on_its_own_image_alone(name):
    model = reused(small, name)
    together, alone = model.encode(IMAGES[0]), model.encode(IMAGES[0, :1])
    np.testing.assert_allclose(np.hstack(together)[:1], np.hstack(alone), atol=1e-5)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("images", [IMAGES / 255, IMAGES[0], IMAGES[..., :1]])
def test_refuses_other_images_than_it_was_built_for(name, images):
    with pytest.raises(ValueError, match=r"Expected uint8 images of shape \(groups, members, 12"):
        reused(small, name)(images)
