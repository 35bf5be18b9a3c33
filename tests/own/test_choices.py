"""What is chosen on validation classes: the checkpoint, and the threshold."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.evaluation.threshold import ReferenceCodes
from gvae_tf.training.history import History


def codes(seed, classes, noise):
    random = np.random.default_rng(seed)
    class_ids = np.arange(classes).repeat(10)
    centres = random.normal(size=(classes, 16))[class_ids]
    return centres + noise * random.normal(size=centres.shape), class_ids


def test_a_later_model_is_kept_unless_it_is_clearly_worse():
    history = History()
    kept = []
    for history.step, noise in enumerate((2, 0.7, 0.71, 1.5, 1.4), start=1):
        kept.append(history.add_validation(few_shot(*codes(0, 30, noise), [1], 20)[1].score))
    assert kept == [True, True, True, False, False]
    assert history.validations[2].one_shot.mean < history.validations[1].one_shot.mean


def named_strangers(reference, names, seed, pull=0):
    """`pull` draws the gallery's subjects apart from each other, as training on them does."""
    known, name_ids = codes([seed, 1], names, 0.5)
    known = np.hstack([known, pull * np.eye(names)[name_ids]])[::5] if pull else known[::5]
    strangers = np.pad(codes([seed, 2], 300, 0.5)[0][::10], [(0, 0), (0, known.shape[1] - 16)])
    content = np.pad(reference.content, [(0, 0), (0, known.shape[1] - 16)])
    fitted = dataclasses.replace(reference, content=content).threshold(
        known, name_ids[::5].astype(str).tolist(), np.full(len(known), bool(pull))
    )
    return np.mean(1 - cdist(strangers, known, "cosine").min(axis=1) >= fitted.score)


@pytest.mark.parametrize(
    ("classes", "names", "pull", "fewest"),
    [(40, 3, 0, 0.02), (40, 60, 0, 0.02), (3, 3, 0, 0), (3, 2000, 0, 0.02), (40, 30, 4, 0.02)],
)
def test_about_one_stranger_in_twenty_gets_a_name_or_fewer(classes, names, pull, fewest):
    shares = [
        named_strangers(
            ReferenceCodes(*codes(seed, classes, 0.5), "validation", ""), names, seed, pull
        )
        for seed in range(4 if names > 100 else 20)
    ]
    assert fewest <= np.mean(shares) < 0.06


def test_codes_of_trained_classes_cost_a_gallery_of_new_ones_nothing():
    known, name_ids = codes(1, 30, 0.5)
    gallery = known[::5], name_ids[::5].astype(str).tolist(), np.zeros(60, bool)
    unseen, trained = (
        ReferenceCodes(*codes(0, 20, noise), split, "").threshold(*gallery).score
        for noise, split in ((0.5, "validation"), (0.05, "train"))
    )
    assert trained == pytest.approx(unseen, abs=0.04)


@pytest.mark.parametrize("split", ["validation", "train"])
def test_a_class_is_no_stranger_to_its_own_name(split):
    content, class_ids = codes(0, 12, 0.1)
    names = np.array([f"shop/Item{number}" for number in range(12)])
    reference = ReferenceCodes(content[::2], class_ids[::2], split, "", names)
    by_name = content[1::10], [f"item{number}" for number in range(12)]
    by_picture = content[::10], list("abcdefghijkl")
    for known, spelled in (by_name, by_picture):
        own = 1 - cdist(content[3::10], known, "cosine").diagonal()
        assert np.mean(own > reference.threshold(known, spelled, None).score) > 0.9


def test_codes_of_another_checkpoint_set_no_threshold(tmp_path):
    reference = ReferenceCodes(*codes(0, 3, 1), "validation", "old")
    reference.save(tmp_path / "codes.npz")
    loaded = ReferenceCodes.load(tmp_path / "codes.npz", "old")
    np.testing.assert_equal(dataclasses.astuple(loaded), dataclasses.astuple(reference))
    with pytest.raises(ValueError, match="earlier checkpoint"):
        ReferenceCodes.load(tmp_path / "codes.npz", "new")
