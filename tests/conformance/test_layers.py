"""Every layer through every way in which Keras and TensorFlow run one. Add a layer to LAYERS."""

import inspect
import json

import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_probability as tfp

from gvae_tf import layers
from tests.models.small import batches_of

tfd = tfp.distributions
GROUPS = np.random.default_rng(0).normal(size=(6, 3, 5)).astype(np.float32)
# Keras's Masking reads a row of zeros as padding.
GROUPS[1, 2] = GROUPS[4, 1:] = 0


@keras.saving.register_keras_serializable("tests")
class LearnedPrior(keras.layers.Layer):
    def build(self, gaussian_shape):
        self.mean = self.add_weight((gaussian_shape[-1] // 2,), "ones")

    def call(self, gaussian):
        return tfd.Normal(tf.cast(self.mean, tf.float32), 2.0)


def mixture():
    centres = tfd.MultivariateNormalDiag([[-1.0, 0], [2, 1]])
    return tfd.MixtureSameFamily(tfd.Categorical(probs=[0.3, 0.7]), centres)


LAYERS = {
    "posterior": lambda: layers.GaussianPosterior(2),
    "mean_pooling": layers.MeanPooling,
    "product_pooling": layers.ProductPooling,
    "sampling": lambda: layers.Sampling(seed=1),
    "kl": lambda: layers.KLDivergence(0.5, warm_up_steps=3),
    "kl_mixture": lambda: layers.KLDivergence(prior=mixture(), seed=1),
    "kl_learned": lambda: layers.KLDivergence(prior=LearnedPrior()),
    "nested": lambda: layers.NestedBlock(2, hidden=(6,), weight=0.5, kl_weight=0.2, seed=1),
    "contrast": lambda: layers.Contrast(2.0, temperature=0.5),
    "class_spread": layers.ClassSpread,
    "class_leak": layers.ClassLeak,
}
RANDOM = ("sampling", "kl_mixture", "nested")


@pytest.fixture(params=LAYERS)
def name(request):
    return request.param


class Subclassed(keras.Model):
    def __init__(self, stack):
        super().__init__()
        self.stack = stack

    def call(self, values):
        for layer in self.stack:
            values = layer(values)
        return values


def model_with(name, style="functional"):
    keras.utils.set_random_seed(0)
    stack = [keras.layers.Masking(), keras.layers.Dense(4), LAYERS[name]()]
    values = inputs = keras.Input((None, 5))
    if style == "sequential":
        return keras.Sequential([inputs, *stack])
    if style == "subclassed":
        return Subclassed(stack)
    for layer in stack:
        values = layer(values)
    return keras.Model(inputs, values)


def flat(values):
    return np.concatenate([np.ravel(tf.cast(part, tf.float32)) for part in tf.nest.flatten(values)])


def as_stored(layer):
    """Its config, in which a tuple has become a list."""
    return json.loads(json.dumps(layer.get_config()))


def trained(model, groups=GROUPS, **options):
    """Its losses and weights after three steps on the layer's own loss and on its output."""

    def first(outputs):
        return tf.nest.flatten(outputs)[0]

    def compute_loss(x, y, y_pred, sample_weight=None, training=True):
        total = tf.reduce_sum(tf.sin(first(y_pred))) / len(groups)
        return total + sum(model.losses) / tf.distribute.get_strategy().num_replicas_in_sync

    model.compute_loss = compute_loss
    model.compile(keras.optimizers.SGD(0.01), **options)
    model.fit(batches_of(groups, 3), shuffle=False, verbose=0)
    return flat(model.get_weights())


def test_every_layer_is_listed():
    listed = {type(make()).__name__ for make in LAYERS.values()}
    assert listed == set(layers.__all__) - {"distribution"}


@pytest.mark.filterwarnings("error:.*mask")
def test_the_three_kinds_of_model_agree_and_seeds_repeat(name):
    expected = flat(model_with(name)(GROUPS))
    for style in ("sequential", "subclassed"):
        np.testing.assert_array_equal(flat(model_with(name, style)(GROUPS)), expected)


def test_xla_trains_alike(name, with_xlas_draws):
    plain = with_xlas_draws(trained, model_with(name), run_eagerly=True)
    compiled = trained(model_with(name), jit_compile=True)
    if name in RANDOM:
        np.testing.assert_array_equal(compiled, trained(model_with(name), jit_compile=True))
    np.testing.assert_allclose(compiled, plain, atol=1e-5)
    assert not np.allclose(compiled, flat(model_with(name).get_weights()))


def test_replicas_keep_their_own_losses_across_an_exchange(two_replicas):
    def loss(**options):
        keras.utils.set_random_seed(0)
        codes = keras.layers.Dense(4)(inputs := keras.Input((3, 5)))
        terms = [LAYERS[name]()(codes) for name in ("kl_learned", "contrast", "kl", "class_leak")]
        return trained(keras.Model(inputs, terms), **options)

    with two_replicas.scope():
        mirrored = loss()
    np.testing.assert_allclose(mirrored, loss(run_eagerly=True), atol=1e-5)


def test_two_replicas_train_like_one(name, two_replicas):
    with two_replicas.scope():
        mirrored = trained(model_with(name))
    np.testing.assert_allclose(mirrored, trained(model_with(name), run_eagerly=True), atol=1e-5)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_gives_float32(name, policy, global_policy):
    expected = flat(model_with(name)(GROUPS))
    global_policy(policy)
    model = model_with(name)
    with tf.GradientTape() as tape:
        outputs = tf.nest.flatten(model(GROUPS))
    assert {part.dtype for part in (*outputs, *model.losses)} == {tf.float32}
    np.testing.assert_allclose(flat(outputs), expected, atol=0.05, rtol=0.05)
    gradients = tape.gradient(outputs, [weight.value for weight in model.trainable_weights])
    assert np.isfinite(flat(gradients)).all()


def test_it_is_saved_and_exported(name, tmp_path):
    model = model_with(name)
    model(GROUPS, training=True)
    model.set_weights([weight + 1 for weight in model.get_weights()])
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    layer, twin = model.layers[-1], loaded.layers[-1]
    assert as_stored(twin) == as_stored(layer)
    assert set(inspect.signature(type(layer).__init__).parameters) <= {
        "self",
        "kwargs",
        *layer.get_config(),
    }
    for variable in (*model.variables, *loaded.variables):
        if variable.name == "seed_generator_state":
            variable.assign([7, 0])
    model.export(tmp_path / "exported", verbose=False)
    expected = flat([model(GROUPS, training=True), model.losses])
    np.testing.assert_array_equal(flat([loaded(GROUPS, training=True), loaded.losses]), expected)
    exported = tf.saved_model.load(str(tmp_path / "exported"))
    served = flat(exported.serve(GROUPS))
    np.testing.assert_allclose(served, expected[: len(served)], atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("log_variance", [-1e4, -29.0, 29.0, 1e4])
def test_gradients_are_finite_at_extreme_variances(name, log_variance):
    outputs = tf.constant(np.dstack([GROUPS[..., :2], np.full((6, 3, 2), log_variance, "f4")]))
    layer = LAYERS[name]()
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        results = [*tf.nest.flatten(layer(layers.GaussianPosterior(2)(outputs))), *layer.losses]
    assert np.isfinite(flat([results, tape.gradient(results, outputs)])).all()
