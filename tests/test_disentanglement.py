"""The scores of disentanglement, on codes whose scores are known."""

import itertools
import math

import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier

from gvae_tf.evaluation import disentanglement
from gvae_tf.evaluation.disentanglement import concentration, dci, factor_vae, mig, sap
from gvae_tf.evaluation.factor_scores import score_factors
from gvae_tf.evaluation.pose_retrieval import retrieve_poses, varying_within_classes

# Three even, independent bits. Every third row is scored, and holds each combination alike.
FACTORS = np.array([*itertools.product(range(2), repeat=3)] * 60)
KNOWN = np.arange(len(FACTORS)) % 3 > 0
A, B, C = PERFECT = (2.0 * FACTORS - 1).T
CODES = {
    "perfect": PERFECT.T,
    # Each dimension is the sum of two bits.
    "mixed": np.stack([A + B, B + C, C + A], axis=1),
    "copied": np.hstack([PERFECT.T, PERFECT.T]),
    "constant": np.ones((len(FACTORS), 3)),
}


@pytest.fixture(autouse=True)
def few_votes(monkeypatch):
    monkeypatch.setattr(disentanglement, "KNOWN_VOTES", 600)
    monkeypatch.setattr(disentanglement, "SCORED_VOTES", 600)


@pytest.mark.parametrize(
    ("code", "gap", "accuracy_gap"),
    [("perfect", 1, 0.5), ("mixed", 0, 0), ("copied", 0, 0), ("constant", 0, 0)],
)
def test_the_gaps(code, gap, accuracy_gap):
    assert mig(CODES[code], FACTORS) == pytest.approx(gap, abs=1e-9)
    assert sap(CODES[code], FACTORS, KNOWN) == pytest.approx(accuracy_gap, abs=1e-9)


def test_the_gaps_by_hand():
    """A + B is 0 for half of the rows, so it tells half a bit of A, and names it 3 times in 4."""
    codes = np.stack([A, A + B], axis=1)
    assert mig(codes, FACTORS[:, :2]) == pytest.approx(((1 - 0.5) + (0.5 - 0)) / 2)
    assert sap(codes, FACTORS[:, :2], KNOWN) == pytest.approx(((1 - 0.75) + (0.75 - 0.5)) / 2)


def test_concentration_by_hand():
    importances = np.array([[0.75, 0.25], [0.25, 0.25], [0.0, 0.5]])
    uneven = 1 + 0.75 * math.log2(0.75) + 0.25 * math.log2(0.25)
    assert concentration(importances) == pytest.approx((1 * uneven + 0.5 * 0 + 0.5 * 1) / 2)


def test_dci():
    assert dci(CODES["perfect"], FACTORS, KNOWN) == pytest.approx((1, 1, 1), abs=1e-6)
    assert dci(CODES["constant"], FACTORS, KNOWN) == (0, 0, 0.5)
    mixed = dci(CODES["mixed"], FACTORS, KNOWN)
    assert max(mixed.disentanglement, mixed.completeness) < 0.3


def test_dci_is_near_that_of_the_exact_trees():
    random = np.random.default_rng(0)
    factors = random.integers(3, size=(900, 2))
    codes = factors @ [[1, 0.3, 0, 0], [0, 0.6, 1, 0]] + random.normal(0, 0.3, (900, 4))
    known = np.arange(900) < 600
    fitted = [GradientBoostingClassifier().fit(codes[known], one[known]) for one in factors.T]
    exact = np.array([trees.feature_importances_ for trees in fitted]).T
    expected = concentration(exact), concentration(exact.T)
    assert dci(codes, factors, known)[:2] == pytest.approx(expected, abs=0.1)


def test_the_factor_vae_score():
    assert factor_vae(CODES["perfect"], FACTORS) == 1
    assert factor_vae(CODES["constant"], FACTORS) == 0
    # A fixed bit quietens two dimensions alike, and each of those serves two bits.
    assert factor_vae(CODES["mixed"], FACTORS) == pytest.approx(0.5, abs=0.07)
    # One dimension can vote for only one of the three.
    assert factor_vae(CODES["perfect"][:, :1], FACTORS) == pytest.approx(1 / 3, abs=0.07)


def test_each_factor_is_read_from_its_own_code_alone():
    codes = {"content": CODES["perfect"][:, :2], "transformation": np.ones((len(A), 1))}
    scores = score_factors(codes, dict(zip("abc", FACTORS.T, strict=True)))
    assert scores.readable["content"] == pytest.approx({"a": 1, "b": 1, "c": 0.5}, abs=0.15)
    assert scores.readable["transformation"] == pytest.approx(scores.chance, abs=0.15)
    assert scores.chance == dict.fromkeys("abc", 0.5)
    assert score_factors(codes, {"a": FACTORS[:, 0], "fixed": np.zeros(len(A), int)}) is None


@pytest.mark.parametrize(
    ("codes", "found"),
    [
        ([0, 10, 0, 10, 0, 10], 100),
        ([0, 0, 0, 0, 0, 0], 50),
        # The third class has its poses the wrong way round, and misleads none of the others.
        ([0, 10, 1, 11, 14, 4], 400 / 6),
    ],
)
def test_pose_retrieval(codes, found):
    class_ids, poses = np.repeat([0, 1, 2], 2), np.array([*"ababab"])
    retrieval = retrieve_poses(np.array(codes, float)[:, None], class_ids, poses)
    assert (retrieval.found, retrieval.chance) == pytest.approx((found, 50))
    assert retrieve_poses(np.zeros((6, 1)), class_ids, np.array([*"abcd", "", ""])) is None


def test_a_single_code_offers_its_dimensions_that_vary_within_classes():
    order = np.argsort(FACTORS[:, 0], kind="stable")
    codes = np.stack([A, B, 3 * A + C], axis=1)[order]
    np.testing.assert_array_equal(varying_within_classes(codes, FACTORS[order, 0]), codes[:, 1:2])
