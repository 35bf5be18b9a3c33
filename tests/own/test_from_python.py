import keras
import numpy as np
import pytest
import tensorflow as tf
import tensorflow_datasets as tfds
from tensorflow_datasets.core.download.download_manager import NonMatchingChecksumError
from tensorflow_datasets.core.download.extractor import ExtractError

from gvae_tf import data
from gvae_tf.config.data import DATASETS
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.data.own.names import group_names
from gvae_tf.errors import UserError
from gvae_tf.models import MODELS
from gvae_tf.results import read_results
from gvae_tf.use import fit
from gvae_tf.use.fitting import fit_settings
from launch.train_flags import train_flags
from tests.launch.commands import settings

IMAGES = np.random.default_rng(0).integers(256, size=(6, 9, 12, 3), dtype=np.uint8)
GROUPS = np.array(["b", "a"] * 3)
DATA_OPTIONS = {name for part in DATASETS.values() for name in part.settings.declared()}


def recipe(**options):
    return fit_settings(options)


def read(examples, groups=None):
    return np.array(from_arrays(examples, groups, None, None).read(["train"]).images)


@pytest.mark.parametrize(
    "given",
    [
        (IMAGES, GROUPS),
        (list(IMAGES / 255), [7, 3] * 3),
        (IMAGES, [2, 1, 2.0, np.float32(1), np.int8(2), True]),
        (IMAGES, ["b", "a", "b ", b"a", " b", "a\u00a0"]),
        (IMAGES.astype(int), tf.constant(GROUPS)),
        (IMAGES.astype(np.uint16) * 257, GROUPS),
        (tf.data.Dataset.from_tensor_slices((IMAGES, GROUPS)),),
    ],
)
def test_every_form_gives_the_same_images(given):
    np.testing.assert_array_equal(read(*given), IMAGES[[1, 3, 5, 0, 2, 4]])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ((np.float32(IMAGES), GROUPS), "float32 pixels from"),
        ((IMAGES / 127.5 - 1, GROUPS), "floats from 0 to 1"),
        ((IMAGES / 255**3, GROUPS), "are the same"),
        ((IMAGES * np.nan, GROUPS), "NaN"),
        ((np.full((6, 4), np.inf), GROUPS), "NaN or infinity"),
        ((IMAGES.transpose(0, 3, 1, 2), GROUPS), r"shape \(3, 9, 12\)"),
        ((IMAGES, GROUPS[1:]), "6 examples but 5 groups"),
        ((IMAGES, np.zeros(6)), "only one group"),
        ((IMAGES, [1, 1, 2, 2, 2, np.nan]), "has no group"),
        ((IMAGES, ["1", "1", "01", "2", "2", "2"]), "'01' is also spelled '1'.*give numbers"),
        ((IMAGES[:0], GROUPS[:0]), "no examples"),
        ((IMAGES,), "pairs"),
        ((tf.data.Dataset.from_tensor_slices((IMAGES, GROUPS)).repeat(),), "without end"),
        (
            (tf.data.Dataset.from_tensor_slices((IMAGES, GROUPS)).batch(2),),
            "Example 0 has the shape",
        ),
    ],
)
def test_refusals(given, message):
    with pytest.raises(UserError, match=message):
        read(*given)


def test_a_subject_keeps_the_first_of_its_names():
    assert group_names([1.0, 1, "Zoe\u0308", "Zoë ", 2]) == ["1.0", "1.0", "Zoë", "Zoë", "2"]
    assert group_names(tf.constant(["1.1", "1.10"])) == ["1.1", "1.10"]
    with pytest.raises(UserError, match="give a list"):
        group_names("ann")


@pytest.mark.parametrize("model", [None, *MODELS])
def test_fit_has_the_settings_of_the_preset(model):
    preset = settings("--flagfile=folder.flags", *[f"--model={model}"] * bool(model))
    assert recipe(model=model) == preset.replacing(dataset="arrays", image_size=None)


def test_fit_has_no_other_options():
    with pytest.raises(UserError, match="no option epochs"):
        recipe(epochs=3)


def test_fit_refuses_what_the_flags_refuse():
    flags, refusals = train_flags(), 0
    switches = {name for name in flags if flags[name].boolean}
    for name in set(flags) - {"run_dir", "dataset", "data_dir", "init_from", *switches}:
        model = next((m for m in MODELS if name in MODELS[m].SETTINGS.declared()), None)
        is_taken = name in recipe(model=model).values() or name not in DATA_OPTIONS
        for value in (-1, 0, 1, 1.5, 257, np.nan, np.inf, "other") * is_taken:
            try:
                flags[name].parser.parse(value)
            except ValueError:
                refusals += 1
                with pytest.raises(UserError, match=name):
                    recipe(**{"model": model, name: value})
    assert refusals > 200
    assert recipe(steps=np.int64(5), steps_a_call=256, seed=0, window=None).training.steps == 5


def test_vectors_are_split_swapped_and_served(tmp_path):
    random = np.random.default_rng(0)
    groups = np.arange(60).repeat(10)
    content = random.normal(size=(60, 4))[groups] @ random.normal(size=(4, 12))
    nuisance = 3 * random.normal(size=(600, 2)) @ random.normal(size=(2, 12))
    units = 10.0 ** random.integers(-3, 4, 12)
    vectors = (content + nuisance + 100) * units
    model = fit(vectors, groups, run_dir=tmp_path, steps=200, content_dims=16)

    results = read_results(tmp_path / "metrics.json")
    assert results.few_shot[1].mean > results.baselines.pixels[1].mean + 30
    assert "beats raw features" in (tmp_path / "report.html").read_text()
    swapped = model.swap(vectors[::60], vectors[5::60]).cells / units - 100
    error = np.mean((swapped - content[::60] - nuisance[5::60, None]) ** 2)
    assert error < 0.5 * content.var()

    codes, features = model.embed(vectors[:3]).content, np.float32(vectors[:3])
    served = tf.saved_model.load(str(tmp_path / "saved_model" / "1")).signatures["encoder"]
    np.testing.assert_allclose(served(features=features)["content"], codes, atol=1e-4)
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded.encode(features).content, codes, atol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_takes_vectors(name):
    terms = MODELS[name]((5,))(np.ones((3, 2, 5), np.float32), training=True)
    assert all(values.shape == (3,) and np.isfinite(values).all() for values in terms.values())


class TinyShapes(tfds.core.GeneratorBasedBuilder):
    VERSION = tfds.core.Version("1.0.0")

    def _info(self):
        factors = {"kind": tfds.features.ClassLabel(num_classes=2), "maker": tfds.features.Text()}
        return self.dataset_info_from_configs(
            features=tfds.features.FeaturesDict({"photo": tfds.features.Image(), "about": factors})
        )

    def _split_generators(self, dl_manager):
        return {
            "train": self._generate_examples([0, 1, 2]),
            "test": self._generate_examples([3, 4, 5]),
        }

    def _generate_examples(self, indices):
        for i in indices:
            yield i, {"photo": IMAGES[i], "about": {"kind": i % 2, "maker": "é" * (1 + i // 2)}}


def test_any_tfds_data_set_with_a_feature_as_the_group():
    def load(**options):
        return data.load(
            "tfds", "train", **{"tfds_name": "tiny_shapes", "image_size": "12x9", **options}
        )

    by_maker = load(group_feature="about/maker")
    assert by_maker.class_names.tolist() == ["é", "éé", "ééé"]
    assert {image.tobytes() for image in by_maker.images[2:4]} == {i.tobytes() for i in IMAGES[2:4]}
    assert load(group_feature="about/kind").class_sizes.tolist() == [3, 3]
    with pytest.raises(UserError, match="it has about/kind, about/maker"):
        load(group_feature="label")
    with pytest.raises(UserError, match="catalogue"):
        load(tfds_name="someone:code")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (NonMatchingChecksumError("a.zip has wrong checksum:\n* Got: 1"), "not the file.*a.zip"),
        (ExtractError("a.zip is cut short"), "could not prepare tiny_shapes: a.zip is cut"),
        (ModuleNotFoundError("No module named 'cv2'"), "could not prepare tiny_shapes: No module"),
    ],
)
def test_a_failed_download_is_one_error(monkeypatch, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(TinyShapes, "download_and_prepare", fail)
    with pytest.raises(UserError, match=message):
        data.load("tfds", "train", tfds_name="tiny_shapes", group_feature="about/kind")
