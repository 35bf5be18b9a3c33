import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from gvae_tf import GVAE, FusedAdam, layers
from gvae_tf.models import MODELS
from gvae_tf.models.grouped_vae import TERMS
from tests import reference

SHAPE = (12, 10, 3)
IMAGES = np.random.default_rng(0).integers(256, size=(4, 3, *SHAPE), dtype=np.uint8)
MASK = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 1, 1]], bool)
WEIGHTS = [f"{term}_weight" for term in TERMS]


def small(name, **arguments):
    keras.utils.set_random_seed(0)
    return MODELS[name](SHAPE, content_dims=4, transformation_dims=2, seed=0, **arguments)


def linear_networks():
    """Networks that NumPy can follow."""
    images, codes = keras.Input(SHAPE), [keras.Input((4,)), keras.Input((2,))]
    heads = [keras.layers.Dense(n, use_bias=False)(keras.layers.Flatten()(images)) for n in (8, 4)]
    drawn = keras.layers.Dense(360, use_bias=False)(keras.layers.Concatenate()(codes))
    return keras.Model(images, heads), keras.Model(codes, keras.layers.Reshape(SHAPE)(drawn))


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("weights", [(1, 1, 1), (0.5, 3, 7)])
def test_bound_agrees_with_numpy(name, weights):
    keras.utils.set_random_seed(0)
    arguments = dict(zip(WEIGHTS, weights, strict=True))
    model = small(name, networks=linear_networks(), pixel_mean=100, pixel_stddev=70, **arguments)
    to_content, to_transformation = model.encoder.get_weights()
    # A twin with the model's seed, fed N(0, I), gives the noise that the model will draw.
    twin = layers.Sampling(seed=0)
    content_noise = twin(tf.zeros((4, 3, 8) if name == "vae" else (4, 8))).numpy()
    transformation_noise = twin(tf.zeros((4, 3, 4))).numpy()

    expected = []
    for group, present in enumerate(MASK):
        pixels = (IMAGES[group, present].reshape(-1, 360) - 100.0) / 70
        z_mean, z_variance = reference.moments(pixels @ to_content)
        y_mean, y_variance = reference.moments(pixels @ to_transformation)
        z_noise = content_noise[group, present] if name == "vae" else content_noise[group]
        if name != "vae":
            pool = {"gvae": reference.average, "mlvae": reference.product}[name]
            z_mean, z_variance = pool(z_mean, z_variance)
        z = np.broadcast_to(z_mean + np.sqrt(z_variance) * z_noise, (len(pixels), 4))
        y = y_mean + np.sqrt(y_variance) * transformation_noise[group, present]
        drawn = np.hstack([z, y]) @ model.decoder.get_weights()[0]
        likelihood = stats.norm.logpdf(pixels, drawn).sum()
        expected.append(
            [-likelihood, reference.kl(z_mean, z_variance), reference.kl(y_mean, y_variance)]
        )

    model.compile()
    logs = model.test_on_batch({"images": IMAGES, "mask": MASK}, return_dict=True)
    terms = np.mean(expected, axis=0)
    np.testing.assert_allclose([logs[term] for term in TERMS], terms, rtol=1e-5)
    np.testing.assert_allclose(logs["loss"], terms @ weights, rtol=1e-5)


@pytest.mark.parametrize(("name", "networks"), [*((n, "fast") for n in MODELS), ("gvae", "paper")])
def test_fit_evaluate_save_and_load(name, networks, tmp_path):
    model = small(name, networks=networks, content_kl_weight=2.0)
    model.compile(keras.optimizers.Adam(3e-3))
    logs = model.fit(IMAGES, validation_data=(IMAGES[:2],), epochs=25, verbose=0).history
    assert set(logs) == {prefix + term for term in ("loss", *TERMS) for prefix in ("", "val_")}
    assert logs["loss"][-1] < logs["loss"][0]

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert type(loaded) is type(model)
    assert int(loaded.optimizer.iterations) == 25
    codes = model.encode(IMAGES[0])
    np.testing.assert_array_equal(np.hstack(loaded.encode(IMAGES[0])), np.hstack(codes))
    np.testing.assert_array_equal(loaded.decode(*codes[:2]), model.decode(*codes[:2]))
    terms = loaded.evaluate(IMAGES, verbose=0, return_dict=True)
    assert terms["loss"] == pytest.approx(np.dot([terms[t] for t in TERMS], [1, 2, 1]), rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_xla_step_agrees_with_the_plain_one(name):
    """On the KL terms, since XLA draws other samples."""
    logs = []
    for xla in (False, True):
        model = small(name)
        model.compile(FusedAdam(), jit_compile=xla)
        before = model.encoder.get_weights()[0]
        logs.append(model.train_on_batch({"images": IMAGES, "mask": MASK}, return_dict=True))
        assert np.abs(model.encoder.get_weights()[0] - before).max() == pytest.approx(
            1e-3, rel=0.01
        )
    for term in ("content_kl", "transformation_kl"):
        assert logs[0][term] == pytest.approx(logs[1][term], rel=1e-4)


def test_a_code_depends_on_its_own_image_alone():
    model = small("gvae")
    together, alone = model.encode(IMAGES[0]), model.encode(IMAGES[0, :1])
    np.testing.assert_allclose(np.hstack(together)[:1], np.hstack(alone), atol=1e-5)


def test_paper_networks_have_the_papers_sizes():
    model = GVAE(content_dims=100, networks="paper")
    convolutions = 5 * 5 * 64 * (3 + 64 + 64)
    heads = 2 * (4096 * 100 + 100 * 100) + 2 * (4096 * 64 + 64 * 3)
    assert model.encoder.count_params() == 4 * convolutions + heads
    assert model.decoder.count_params() == 103 * 128 + 128 * 4096 + 6 * 6 * 64 * (64 + 64 + 3)


@pytest.mark.parametrize("images", [IMAGES / 255, IMAGES[0], IMAGES[..., :1]])
def test_refuses_other_images_than_it_was_built_for(images):
    with pytest.raises(ValueError, match=r"Expected uint8 images of shape \(groups, members, 12"):
        small("gvae")(images)


def test_fused_adam_makes_the_updates_of_keras_adam():
    gradients = np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32)
    results = []
    for kind in (FusedAdam, keras.optimizers.Adam):
        weight, optimizer = keras.Variable(np.ones(7, "f4")), kind(0.1, beta_2=0.9, epsilon=0.01)
        for gradient in gradients:
            optimizer.apply([tf.constant(gradient)], [weight])
        results.append(weight.numpy())
    np.testing.assert_allclose(*results, atol=1e-6)
