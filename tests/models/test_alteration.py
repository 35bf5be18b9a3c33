import numpy as np
import tensorflow as tf

from gvae_tf.models.alteration import Alteration

CLASS_IDS = tf.constant([5, 6, 7], tf.int64)


def altered(images, splice_share, times):
    layer = Alteration(splice_share, seed=0)
    step = tf.function(lambda: layer(tf.constant(images), CLASS_IDS))
    return [[part.numpy() for part in step()] for _ in range(times)]


def test_the_whole_batch_gets_one_change_and_each_batch_another():
    picture = np.random.default_rng(0).integers(256, size=(20, 14, 3), dtype=np.uint8)
    batches = altered(np.tile(picture, (3, 2, 1, 1, 1)), 0.0, 5)
    for images, class_ids in batches:
        assert (images == images[0, 0]).all()
        assert class_ids.tolist() == [[5, 5], [6, 6], [7, 7]]
    assert len({picture.tobytes(), *(images[0, 0].tobytes() for images, _ in batches)}) == 6


def test_a_spot_moves_a_little_or_is_mirrored_and_grey_stays_grey():
    images = np.zeros((3, 1, 40, 60, 3), np.uint8)
    images[:, :, 17:23, 10:16] = 100
    mirrored = []
    for (spot, *_), _ in altered(images, 0.0, 30):
        assert np.ptp(spot, axis=-1).max() <= 1
        assert 100 * np.exp(-0.2) - 1 <= spot.max() <= 100 * np.exp(0.2) + 1
        row, column = np.argwhere(spot[0, ..., 0]).mean(axis=0)
        mirrored.append(column > 30)
        assert abs(row - 19.5) < 7
        assert abs(min(column, 59 - column) - 12.5) < 8
    assert 8 <= sum(mirrored) <= 22


def test_a_splice_shows_the_two_classes_that_it_names():
    levels = np.array([30, 80, 200], np.uint8)
    images = np.broadcast_to(levels[:, None, None, None, None], (3, 2, 16, 16, 1))
    spliced = 0
    for batch, class_ids in altered(images, 0.5, 30):
        values, shown = np.unique(batch, return_inverse=True)
        assert len(values) == 3
        for group, names in zip(shown.reshape(batch.shape), class_ids, strict=True):
            assert (group == group[0]).all()
            assert set(group.ravel() + 5) == set(names)
        spliced += class_ids[0].tolist() == [5, 7]
    assert 8 <= spliced <= 22
