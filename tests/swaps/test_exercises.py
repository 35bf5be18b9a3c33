"""What the decoder practises on."""

import keras
import numpy as np
import pytest

from gvae_tf.models import group_change
from gvae_tf.models.exercises import exercises
from tests.models.small import IMAGES, MASK

PICTURES = np.float32(IMAGES)


@pytest.fixture
def seed():
    return keras.random.SeedGenerator(0)


def test_a_group_is_changed_as_a_whole_and_unlike_the_others(seed):
    new = group_change.changed(np.broadcast_to(PICTURES[0, 0], (40, *PICTURES.shape[1:])), seed, 1)
    assert np.ptp(new, axis=1).max() < 1e-3
    same = np.abs(new - PICTURES[0, 0]).max(axis=(1, 2, 3, 4)) < 0.01
    assert 3 < same.sum() < 20
    assert len(np.unique(new.numpy()[~same].sum(axis=(1, 2, 3, 4)))) == (~same).sum()


def test_a_change_keeps_grey_grey_and_moves_a_picture_little(seed):
    pictures = np.full((30, 1, 40, 40, 3), 100, np.float32)
    pictures[:, :, 18:22, 18:22] = 180
    new = group_change.changed(pictures, seed, 2).numpy()[:, 0]
    assert np.ptp(new, axis=-1).max() < 1e-2
    spot = (new - new[:, :1, :1]).sum(axis=(1, 3))
    assert 0.5 < np.abs(spot @ np.arange(40) / spot.sum(axis=1) - 19.5).max() < 3


def test_each_truth_has_its_own_transformation_and_a_classmate_as_its_source(seed):
    numbers = np.arange(12, dtype=np.float32).reshape(4, 3, 1)
    drawn = set()
    for _ in range(12):
        given = exercises(PICTURES, numbers, numbers, MASK, seed, 0)
        truths, sources = (np.int32(one)[:, 0] for one in (given.transformations, given.sources[1]))
        rows = PICTURES.reshape(12, *PICTURES.shape[2:])
        np.testing.assert_allclose(given.truths, rows[truths], atol=0.01)
        np.testing.assert_allclose(given.sources.pictures, rows[sources], atol=0.01)
        np.testing.assert_array_equal(given.groups, truths // 3)
        np.testing.assert_array_equal(given.groups, np.append(sources, given.content) // 3)
        alone = MASK.sum(axis=1)[sources // 3] == 1
        np.testing.assert_array_equal(sources == truths[: len(sources)], alone)
        drawn |= {*truths, *sources}
    assert drawn == set(np.flatnonzero(MASK))
