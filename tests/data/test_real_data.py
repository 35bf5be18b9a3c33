import numpy as np
import pytest

from gvae_tf import data
from gvae_tf.data.built_in.lpc_sprites import read_characters, standard_characters
from gvae_tf.data.dataset import SPLITS
from gvae_tf.evaluation.baselines import histogram_code, pixel_code
from gvae_tf.evaluation.domains import DomainStudy
from gvae_tf.evaluation.few_shot import few_shot

pytestmark = pytest.mark.real_data


@pytest.mark.parametrize(
    ("dataset", "folder", "classes", "images", "histogram"),
    [
        ("lpc_sprites", "lpc", 100, 17800, 72),
        ("kth", "kth", 80, 9018, 33),
        ("eth80", "eth80", 25, 1025, 39),
        ("yaleb", "yaleb", 10, 640, 14),
    ],
)
def test_test_split(real_data, dataset, folder, classes, images, histogram):
    test = data.load(dataset, "test", real_data / folder)
    assert (len(test.class_sizes), len(test.images)) == (classes, images)
    trials = few_shot(histogram_code(test.images), test.class_ids, shots=[1])
    assert trials[1].score.mean == pytest.approx(histogram, abs=1.5)


def test_the_packaged_outfits_are_those_of_the_table(real_data):
    assert standard_characters() == read_characters(real_data / "lpc/characters.csv")


def test_rotated_mnist(real_data):
    training, test = (data.load("rotated_mnist", s, real_data / "mnist") for s in ("train", "test"))
    assert (training.class_sizes.tolist(), test.class_sizes.tolist()) == ([500] * 10, [100] * 10)
    scores = DomainStudy(training, test).score_code(
        pixel_code(np.concatenate([training.images, test.images]))
    )
    assert (list(scores.f1), scores.macro_f1) == (["30"], pytest.approx(0.89, abs=0.03))


def test_utkface(real_data):
    builder = data.prepared("utkface", real_data / "utkface")
    training, validation, test = (builder.open().read([split]) for split in SPLITS)
    assert [len(split.images) for split in (training, validation, test)] == [6000, 800, 1600]
    assert builder.notes[0].startswith("3 files are skipped")
    trained = {image.tobytes() for image in training.images}
    assert len(trained) < 6000
    assert not trained & {image.tobytes() for split in (validation, test) for image in split.images}
