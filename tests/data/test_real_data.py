import pytest

from gvae_tf import data
from gvae_tf.data.lpc_sprites.characters import read_characters, standard_characters
from gvae_tf.evaluation.baselines import histogram_code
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
