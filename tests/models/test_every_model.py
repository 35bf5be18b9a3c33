import keras
import numpy as np
import pytest
import tensorflow as tf

from gvae_tf import FusedAdam
from gvae_tf.models import MODELS
from gvae_tf.serving.versions import add_version
from tests.models.small import BATCH, IMAGES, small

# One model of each kind, for what all of that kind share.
KINDS = ("gvae", "nested_vae", "info_vae", "contrastive_gvae", "contrastive")


def decoded_from(model, codes):
    return {name: getattr(codes, name) for name in model.DECODES_FROM}


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((name, {}) for name in MODELS),
        *((name, {"networks": "paper"}) for name in ("gvae", "beta_vae")),
        ("beta_vae", {"networks": "conv"}),
    ],
)
def test_fit_evaluate_save_and_load(name, arguments, tmp_path):
    weight = next(option for option in MODELS[name].OPTIONS[::-1] if option.endswith("_weight"))
    model = small(name, **arguments, **{weight: 2.0})
    model.compile(keras.optimizers.Adam(3e-3))
    logs = model.fit(IMAGES, validation_data=(IMAGES[:2],), epochs=25, verbose=0).history
    assert set(logs) == {
        prefix + term for term in ("loss", *model.TERMS) for prefix in ("", "val_")
    }
    assert logs["loss"][-1] < logs["loss"][0]

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert type(loaded) is type(model)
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


@pytest.mark.parametrize("name", [name for name in MODELS if name != "contrastive"])
def test_xla_step_agrees_with_the_plain_one(name):
    """On the terms without chance in them, since XLA draws other samples."""
    logs = []
    for xla in (False, True):
        model = small(name, networks="fast")
        model.compile(FusedAdam(), jit_compile=xla)
        before = model.encoder.get_weights()[0]
        logs.append(model.train_on_batch(BATCH, return_dict=True))
        moved = np.abs(model.encoder.get_weights()[0] - before).max()
        assert moved == pytest.approx(1e-3, rel=0.01)
    for term in [
        term for term in model.TERMS if term.endswith(("_kl", "class_spread")) or term == "contrast"
    ]:
        assert logs[0][term] == pytest.approx(logs[1][term], rel=1e-4)


@pytest.mark.parametrize(
    ("name", "codes", "decoded"),
    [
        ("gvae", ["content", "transformation"], ["content", "transformation"]),
        ("nested_vae", ["content", "latent"], ["latent"]),
        ("info_vae", ["content"], ["content"]),
        ("contrastive_gvae", ["content", "transformation"], ["content", "transformation"]),
    ],
)
def test_the_saved_model_serves_what_the_model_gives(name, codes, decoded, tmp_path):
    model = small(name)
    served = tf.saved_model.load(str(add_version(model, tmp_path)))
    expected, outputs = model.encode(IMAGES[0]), served.signatures["encoder"](image=IMAGES[0])
    assert set(outputs) == {code + ending for code in codes for ending in ("", "_stddev")}
    for output, values in outputs.items():
        np.testing.assert_allclose(values, getattr(expected, output), atol=1e-5)
    drawn = served.signatures["decoder"](**{code: outputs[code] for code in decoded})["image"]
    np.testing.assert_allclose(
        np.int32(drawn), model.decode(**decoded_from(model, expected)), atol=1
    )


@pytest.mark.parametrize("name", KINDS)
def test_a_code_depends_on_its_own_image_alone(name):
    model = small(name)
    together, alone = model.encode(IMAGES[0]), model.encode(IMAGES[0, :1])
    np.testing.assert_allclose(np.hstack(together)[:1], np.hstack(alone), atol=1e-5)


@pytest.mark.parametrize("name", KINDS)
@pytest.mark.parametrize("images", [IMAGES / 255, IMAGES[0], IMAGES[..., :1]])
def test_refuses_other_images_than_it_was_built_for(name, images):
    with pytest.raises(ValueError, match=r"Expected uint8 images of shape \(groups, members, 12"):
        small(name)(images)
