"""What is chosen on validation classes: the checkpoint, and the threshold."""

import dataclasses

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gvae_tf.data.own.names import numbered
from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.evaluation.reference import ReferenceCodes
from gvae_tf.evaluation.search import NameIndex
from gvae_tf.evaluation.threshold import Enrolled, fit_threshold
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


def fit(reference, known, names, trained, false_accepts=0.05, pooling=0):
    names, ids = numbered(names)
    trained = None if trained is None else np.full(len(names), trained)
    index = NameIndex(known, ids, pooling)
    return fit_threshold(reference, Enrolled(known, names, index, trained), false_accepts)


def named_strangers(reference, names, seed, pull=0):
    """`pull` draws the gallery's subjects apart from each other, as training on them does."""
    known, name_ids = codes([seed, 1], names, 0.5)
    known = np.hstack([known, pull * np.eye(names)[name_ids]])[::5] if pull else known[::5]
    strangers = np.pad(codes([seed, 2], 300, 0.5)[0][::10], [(0, 0), (0, known.shape[1] - 16)])
    content = np.pad(reference.content, [(0, 0), (0, known.shape[1] - 16)])
    fitted = fit(
        dataclasses.replace(reference, content=content),
        known,
        name_ids[::5].astype(str).tolist(),
        bool(pull),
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


@pytest.mark.parametrize(("false_accepts", "pooling"), [(0.2, 0), (0.05, 0.9), (0.0005, 0.5)])
def test_the_share_of_strangers_and_the_expected_loss_come_true(false_accepts, pooling):
    (content, ids), strangers = codes(1, 300, 0.6), codes(2, 3000, 0.6)[0][::2]
    reference, is_known = (
        ReferenceCodes(*codes(0, 100, 0.6), "validation", ""),
        np.arange(3000) % 10 < 3,
    )
    known, names = content[is_known], ids[is_known].astype(str).tolist()
    fitted = fit(reference, known, names, False, false_accepts, pooling)
    index = NameIndex(known, ids[is_known], pooling)
    named = np.mean(index.best_names(strangers, 1).scores >= fitted.score)
    assert named == pytest.approx(false_accepts, rel=0.4, abs=0.001)
    scores, rows = (values[:, 0] for values in index.best_names(content[~is_known], 1))
    right = (scores >= fitted.score) & (index.name_ids[rows] == ids[~is_known])
    assert fitted.lost == pytest.approx(1 - right.mean(), abs=0.06)


def test_pictures_count_together_only_where_that_wins():
    round_ones = ReferenceCodes(*codes(0, 40, 1), "validation", "")
    content, ids = codes(0, 80, 0.2)
    two_sided = ReferenceCodes(content, ids // 2, "validation", "")
    assert (round_ones.best_pooling(6), two_sided.best_pooling(6)) == (0.9, 0)


def test_codes_of_trained_classes_cost_a_gallery_of_new_ones_nothing():
    known, name_ids = codes(1, 30, 0.5)
    gallery = known[::5], name_ids[::5].astype(str).tolist(), False
    unseen, trained = (
        fit(ReferenceCodes(*codes(0, 20, noise), split, ""), *gallery).score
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
        assert np.mean(own > fit(reference, known, spelled, None).score) > 0.9


def test_codes_of_another_checkpoint_set_no_threshold(tmp_path):
    reference = ReferenceCodes(*codes(0, 3, 1), "validation", "old")
    reference.save(tmp_path / "codes.npz")
    loaded = ReferenceCodes.load(tmp_path / "codes.npz", "old")
    np.testing.assert_equal(dataclasses.astuple(loaded), dataclasses.astuple(reference))
    with pytest.raises(ValueError, match="earlier checkpoint"):
        ReferenceCodes.load(tmp_path / "codes.npz", "new")
