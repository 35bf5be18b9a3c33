"""The measures of Vowels et al., on codes whose answers are known."""

import numpy as np
import pytest

from gvae_tf.data import GroupedImages
from gvae_tf.evaluation import probes
from gvae_tf.evaluation.domains import DomainStudy
from gvae_tf.evaluation.health import EffectiveDims, collapse, effective_dims
from gvae_tf.models.declarations import SingleCode
from gvae_tf.models.nested_vae import NestedCodes

NOISE = np.random.default_rng(0).normal(size=(1200, 2))


def world(domains, each=100):
    """Two classes, each with `each` images in every one of `domains`."""
    size = len(domains) * each
    images = np.zeros((2 * size, 1, 1, 1), np.uint8)
    labels = np.tile(np.repeat(list(domains), each), 2)
    return GroupedImages(
        images, np.repeat([0, 1], size), domains=labels, class_names=np.array(["cat", "dog"])
    )


def study_of(training, unseen):
    """With each image's class and domain as numbers, in the study's order."""
    classes = np.concatenate([training.class_ids, unseen.class_ids])
    domains = np.unique(np.concatenate([training.domains, unseen.domains]), return_inverse=True)[1]
    return DomainStudy(training, unseen), classes[:, None], domains[:, None]


@pytest.mark.parametrize(
    ("scores", "chance", "expected"),
    [
        ((0.66696958, 0.7418032), 0.5, 0.347593),
        ((0.67653127, 0.73383648), 0.5, 0.363335),
        ((1, 1, 1), 0.1, 1),
        ((1, 0.1), 0.1, 0),
    ],
)
def test_adjusted_parity(scores, chance, expected):
    assert probes.adjusted_parity(scores, chance) == pytest.approx(expected, abs=1e-6)


def test_f1_follows_its_definition():
    f1 = probes.f1_by_label(np.array([*"aaaabb"]), np.array([*"aaabbc"]))
    assert f1 == pytest.approx({"a": 2 * 3 / (2 * 3 + 1), "b": 2 * 1 / (2 * 1 + 1 + 1)})


def test_a_code_of_the_class_of_the_domain_and_of_nothing():
    study, classes, domains = study_of(world("AB"), world("AB"))
    perfect, biased, constant = (
        study.score_code(code + 0.0)
        for code in (classes + NOISE[:800] / 100, domains + NOISE[:800] / 100, 0 * classes)
    )
    assert perfect.f1 == {domain: {"cat": 1, "dog": 1} for domain in "AB"}
    assert (perfect.adjusted_parity, perfect.change_detection) == (1, 1)
    assert perfect.domain_f1 == pytest.approx(0.5, abs=0.1)
    assert biased.domain_f1 == 1
    assert (biased.macro_f1, biased.change_detection) == pytest.approx((0.5, 0.5), abs=0.08)
    assert (constant.macro_f1, constant.change_detection) == pytest.approx((1 / 3, 0.5))


def test_each_domain_has_its_own_f1():
    study, classes, domains = study_of(world("AB"), world("AB"))
    # In domain B, the unseen images all look like dogs.
    scores = study.score_code(
        np.where((np.arange(800)[:, None] >= 400) & (domains == 1), 1, classes)
    )
    assert scores.f1 == {"A": {"cat": 1, "dog": 1}, "B": {"cat": 0, "dog": pytest.approx(2 / 3)}}
    assert scores.adjusted_parity == pytest.approx(probes.adjusted_parity([1, 1 / 3], 0.5))


def test_a_left_out_domain_is_probed_together_with_the_others():
    study, _, domains = study_of(world("AB"), world("C"))
    scores = study.score_code(np.minimum(domains, 1) + NOISE[:600] / 100)
    assert (list(scores.f1), scores.adjusted_parity) == (["C"], None)
    # A is told from the rest, and B from C by chance.
    assert scores.domain_f1 == pytest.approx((1 + 0.5 + 0.5) / 3, abs=0.07)


def test_health_of_the_other_codes():
    def why(codes, *fewest):
        return collapse(effective_dims(codes), 5, *fewest)

    wide, narrow = np.outer([-1, 1], [1, 0, 0, 0, 0]), np.outer([-1, 1], [0.09] * 5)
    assert effective_dims(NestedCodes(wide, wide, None, None)) == EffectiveDims(1, None, 1)
    assert why(NestedCodes(wide, wide, None, None), 1) is None
    assert "the outer means have shrunk" in why(NestedCodes(wide, narrow, None, None), 1)
    assert "only 0 of 5" in why(SingleCode(narrow, None), 1)
    assert "only 1 of 5" in why(SingleCode(wide, None))
