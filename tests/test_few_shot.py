import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gvae_tf.evaluation.few_shot import Score, few_shot

CLASSES = np.repeat(np.arange(20), 30)


def test_a_perfect_code_scores_100():
    trials = few_shot(np.eye(20)[CLASSES], CLASSES)
    assert trials[1].score == trials[5].score == Score(100, 0)


@pytest.mark.parametrize(
    "code", [np.random.default_rng(0).normal(size=(600, 16)), np.zeros((600, 3))]
)
def test_a_random_or_constant_code_scores_chance(code):
    for trials in few_shot(code, CLASSES).values():
        assert trials.chance == 5
        assert trials.score.mean == pytest.approx(5, abs=0.7)


def test_agrees_with_a_plain_nearest_neighbour_by_cosine():
    random = np.random.default_rng(1)
    class_ids = random.permutation(CLASSES)
    code = (np.eye(20)[class_ids] + random.normal(0, 0.3, (600, 20))) * random.uniform(
        1, 9, (600, 1)
    )
    for shots, trials in few_shot(code, class_ids, splits=4).items():
        percent = []
        for gallery in trials.gallery.reshape(4, -1):
            assert np.bincount(class_ids[np.unique(gallery)]).tolist() == [shots] * 20
            probes = np.setdiff1d(np.arange(600), gallery)
            nearest = gallery[cdist(code[probes], code[gallery], "cosine").argmin(axis=1)]
            percent.append(100 * np.mean(class_ids[nearest] == class_ids[probes]))
        assert 20 < np.mean(percent) < 90
        assert (trials.score.mean, trials.score.std) == pytest.approx(
            (np.mean(percent), np.std(percent))
        )


def test_by_class_a_huge_class_counts_as_one():
    class_ids = np.repeat(np.arange(4), [3, 3, 3, 301])
    # The huge class is taken for the first, whose gallery image comes earlier.
    (trials,) = few_shot(np.eye(3)[class_ids % 3], class_ids, shots=[1]).values()
    assert trials.score.mean == pytest.approx(100 * 6 / 306)
    assert trials.score_by_class.mean == pytest.approx(75)


def test_all_codes_meet_the_same_galleries():
    first, second = (few_shot(np.random.default_rng(n).random((600, n)), CLASSES) for n in (2, 3))
    np.testing.assert_array_equal(first[5].gallery, second[5].gallery)


def test_classes_and_shots_without_enough_images_are_left_out():
    class_ids = np.repeat(np.arange(4), [1, 3, 3, 9])
    trials = few_shot(np.eye(4)[class_ids], class_ids)
    assert list(trials) == [1]
    assert (trials[1].score.mean, trials[1].chance) == (100, pytest.approx(100 / 3))
    assert few_shot(np.ones((3, 2)), np.zeros(3, int)) == {}
