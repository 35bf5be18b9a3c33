"""What is chosen on validation classes: the checkpoint, and the threshold."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gvae_tf.evaluation.threshold import ReferenceCodes
from gvae_tf.training.history import History
from gvae_tf.training.selection import is_best_so_far


def codes(seed, classes, noise):
    random = np.random.default_rng(seed)
    class_ids = np.arange(classes).repeat(10)
    centres = random.normal(size=(classes, 16))[class_ids]
    return centres + noise * random.normal(size=centres.shape), class_ids


def test_a_later_model_is_kept_unless_it_is_clearly_worse():
    history = History()
    kept = [is_best_so_far(history, *codes(0, 30, noise)) for noise in (2, 0.7, 0.71, 1.5, 1.4)]
    assert kept == [True, True, True, False, False]
    assert history.validations[2].one_shot.mean < history.validations[1].one_shot.mean


@pytest.mark.parametrize("names", [3, 60])
def test_the_threshold_is_near_the_best_one_for_a_gallery_of_new_classes(names):
    threshold = ReferenceCodes(*codes(0, 20, 0.5), "validation", "").threshold(names, shots=2)
    known, strangers = [], []
    for seed in range(1, 20):
        content, _ = codes(seed, 2 * names, 0.5)
        by_class = content.reshape(2 * names, 10, -1)
        gallery = by_class[:names, :2].reshape(-1, 16)
        for scores, probes in ((known, by_class[:names, 2:]), (strangers, by_class[names:])):
            scores.extend(1 - cdist(probes.reshape(-1, 16), gallery, "cosine").min(axis=1))

    def accuracy(value):
        return (np.mean(np.array(known) >= value) + np.mean(np.array(strangers) < value)) / 2

    assert accuracy(threshold) > max(map(accuracy, np.linspace(0, 1, 101))) - 0.02


def test_codes_of_another_checkpoint_set_no_threshold(tmp_path):
    reference = ReferenceCodes(*codes(0, 3, 1), "validation", "old")
    reference.save(tmp_path / "codes.npz")
    loaded = ReferenceCodes.load(tmp_path / "codes.npz", "old")
    np.testing.assert_equal(dataclasses.astuple(loaded), dataclasses.astuple(reference))
    with pytest.raises(ValueError, match="earlier checkpoint"):
        ReferenceCodes.load(tmp_path / "codes.npz", "new")
