"""The closed-form head, and its pick among sources."""

import numpy as np
import pytest
import scipy.linalg

from gvae_tf.evaluation.few_shot import directions, few_shot
from gvae_tf.training.trunk.head import Labelled, fit_head

CLASSES, MEMBERS, WIDTH = 30, 8, 12
CLASS_IDS = np.repeat(np.arange(CLASSES), MEMBERS)


def features(seed, noise):
    """Each class is a point, and its pictures scatter about it by `noise` in each dimension."""
    random = np.random.default_rng(seed)
    centres = random.normal(size=(CLASSES, WIDTH))[CLASS_IDS]
    return 20 + centres + noise * random.normal(size=centres.shape)


def labelled(seed, **noises):
    sources = enumerate(noises.items())
    return Labelled({name: features([seed, n], noise) for n, (name, noise) in sources}, CLASS_IDS)


def one_shot(codes):
    return few_shot(codes, CLASS_IDS, [1])[1].score.mean


def test_without_validation_it_is_the_generalised_eigenproblem_of_scipy():
    training = labelled(0, tuned=np.geomspace(0.1, 3, WIDTH))
    head, pick = fit_head(training, None, 5)
    unit = directions(training.features["tuned"]).astype(float)
    within = np.mean([np.cov(rows.T, bias=True) for rows in np.split(unit, CLASSES)], axis=0)
    shrunk = within + np.trace(within) / WIDTH * np.eye(WIDTH)
    expected = (unit - unit.mean(0)) @ scipy.linalg.eigh(np.cov(unit.T), shrunk)[1][:, :-6:-1]
    content = head.content(training.features)
    np.testing.assert_allclose(abs(content), abs(expected) / expected.std(), atol=0.01)
    spread = np.mean([rows.var(axis=0) for rows in np.split(content, CLASSES)], axis=0)
    np.testing.assert_allclose(np.exp(head.log_variances), spread, atol=1e-3)
    assert (pick.sources, pick.scores) == (["tuned"], {})


def test_it_discounts_what_varies_within_a_class_for_new_classes_too():
    noise = np.where(np.arange(WIDTH) < 3, 6, 0.2)
    training, validation, test = (labelled(seed, untuned=noise) for seed in range(3))
    head, _ = fit_head(training, validation, 16)
    assert one_shot(head.content(test.features)) > one_shot(test.features["untuned"]) + 40


@pytest.mark.parametrize(
    ("noises", "sources"),
    [
        ({"tuned": 0.6, "untuned": 3, "scratch": 9}, ["tuned"]),
        ({"tuned": 3, "untuned": 0.6, "scratch": 9}, ["untuned"]),
        ({"tuned": 9, "untuned": 9, "scratch": 0.6}, ["scratch"]),
        ({"tuned": 0.8, "untuned": 3, "scratch": 0.8}, ["tuned", "scratch"]),
    ],
)
def test_it_picks_what_recognises_the_validation_classes(noises, sources):
    head, pick = fit_head(labelled(0, **noises), labelled(1, **noises), 32)
    assert pick.sources == [*head.kernels] == sources
    assert pick.scores[",".join(sources)] == max(pick.scores.values())


def test_features_that_never_vary_give_a_finite_head():
    constant = Labelled({"tuned": np.ones((4, WIDTH))}, np.array([0, 0, 1, 1]))
    head, _ = fit_head(constant, constant, 4)
    assert np.isfinite([*head.content(constant.features), head.log_variances]).all()
