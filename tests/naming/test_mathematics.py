"""The search, the error rates, clusters and doubts, against SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist
from sklearn import metrics

from gvae_tf.evaluation import clusters, doubts, search
from gvae_tf.evaluation.recognition import Labelled, recognition
from gvae_tf.evaluation.reference import ReferenceCodes
from tests.naming.made_up import subjects


def by_name(probes, known, ids, pooling):
    """`[probes, names]`."""
    owns = [known[ids == name] for name in range(ids.max() + 1)]
    nearest = np.stack([1 - cdist(probes, own, "cosine").min(axis=1) for own in owns], 1)
    centre = 1 - cdist(probes, [own.mean(axis=0) for own in owns], "cosine")
    return (1 - pooling) * nearest + pooling * centre


@pytest.mark.parametrize("pooling", [0, 0.9])
@pytest.mark.parametrize("probes", [3, 40])
def test_the_best_names_are_those_of_a_plain_search(monkeypatch, pooling, probes):
    monkeypatch.setattr(search, "ROWS_AT_ONCE", 32)
    known, ids = subjects(0, [60, *[1] * 150, *[5] * 20], 0.3)
    shuffled = np.random.default_rng(0).permutation(len(ids))
    known, ids, asked = known[shuffled], ids[shuffled], known[:400:8][:probes] + 0.1
    scores, rows = search.NameIndex(3 * known, ids, pooling).best_names(asked, 4)
    expected = by_name(asked, known, ids, pooling)
    np.testing.assert_allclose(scores, -np.sort(-expected)[:, :4], atol=5e-4)
    np.testing.assert_allclose(scores, np.take_along_axis(expected, ids[rows], 1), atol=5e-4)
    nearest = np.take_along_axis(by_name(asked, known, ids, 0), ids[rows], 1)
    matched = np.take_along_axis(1 - cdist(asked, known, "cosine"), rows, 1)
    np.testing.assert_allclose(matched, nearest, atol=3e-3)


def test_too_few_names_leave_empty_places():
    known, ids = subjects(0, [3, 2], 0.3)
    assert (search.NameIndex(known, ids, 0.5).best_names(known, 3).rows < 0).sum(0).tolist() == [
        0,
        0,
        5,
    ]


def test_the_rates_of_a_given_gallery():
    codes, ids = subjects(0, np.arange(8, 28), 1.2)
    is_known = np.arange(len(ids)) % 3 == 0
    gallery, probes = (Labelled(codes[rows], ids[rows]) for rows in (is_known, ~is_known))
    found, examples = recognition(probes, np.arange(20).astype(str), 0.5, gallery)
    scores, truth = by_name(probes.codes, *gallery, 0.5), probes.class_ids
    weights = 1 / np.bincount(truth)[truth]
    for rate, k in ((found.top_1, 1), (found.top_5, 5)):
        expected = metrics.top_k_accuracy_score(truth, scores, k=k, sample_weight=weights)
        assert (
            rate.low < rate.mean == pytest.approx(100 * expected, abs=0.5) and rate.mean < rate.high
        )
    each = zip(truth, probes.codes @ gallery.codes.T, strict=True)
    precisions = [metrics.average_precision_score(gallery.class_ids == c, row) for c, row in each]
    assert found.mean_average_precision.mean == pytest.approx(
        100 * np.average(precisions, weights=weights)
    )

    is_own = truth[:, None] == np.arange(20)
    rivals, own = np.where(is_own, -1, scores).max(axis=1), scores[is_own]
    limit = np.quantile(rivals, 0.9, weights=weights, method="inverted_cdf")
    right = np.average(own > np.maximum(rivals, limit), weights=weights)
    assert found.right_at_false_accepts[10].mean == pytest.approx(100 * right, abs=1)

    shares = 100 * metrics.confusion_matrix(truth, scores.argmax(axis=1), normalize="true")
    worst, commonest = found.worst_classes[0], found.mistakes[0]
    assert worst.percent == pytest.approx(100 - shares.diagonal().min())
    assert commonest.percent == pytest.approx((shares * (1 - np.eye(20))).max())
    shown = truth[examples[0, 0]], gallery.class_ids[examples[0, 1]]
    assert (commonest.name, commonest.taken_for) == tuple(map(str, shown))


def test_a_picture_is_never_its_own_match():
    codes, ids = subjects(0, [1, *[6] * 30], 100)
    found, _ = recognition(Labelled(codes, ids), np.arange(31).astype(str), 0)
    assert found.top_1.mean < 8
    alike = codes @ codes.T - 9 * np.eye(len(ids))
    precisions = [
        metrics.average_precision_score(np.delete(ids == ids[n], n), np.delete(alike[n], n))
        for n in range(1, len(ids))
    ]
    assert found.mean_average_precision.mean == pytest.approx(100 * np.mean(precisions))


def test_the_interval_is_as_wide_as_the_choice_of_classes_makes_it():
    def top_1(seed):
        return recognition(Labelled(*subjects(seed, [8] * 30, 1)), np.arange(30).astype(str), 0)[
            0
        ].top_1

    rates = [top_1(seed) for seed in range(8)]
    widths = np.mean([rate.high - rate.low for rate in rates])
    assert 2 < widths / np.std([rate.mean for rate in rates], ddof=1) < 8


@pytest.mark.parametrize("whole", [10_000, 100])
def test_clusters_are_near_those_of_average_linkage(monkeypatch, whole):
    monkeypatch.setattr(search, "MOST_SEARCHED_WHOLE", whole)
    codes, _ = subjects(0, np.arange(1, 60), 0.7, 32)
    expected = hierarchy.fcluster(hierarchy.linkage(codes, "average", "cosine"), 0.55, "distance")
    found = clusters.clusters_at(codes, 0.45)
    assert metrics.adjusted_rand_score(expected, found) > 0.95
    assert (np.diff(np.bincount(found)) <= 0).all()


@pytest.mark.parametrize("noise", [0.2, 0.7])
def test_the_level_is_found_with_classes_or_without(noise):
    codes, ids = subjects(0, [1, 2, *[12] * 25], noise, 32)
    reference = ReferenceCodes(*subjects(1, [10] * 20, noise, 32), "validation", "")
    for level in (clusters.level_by_classes(reference), clusters.level_by_silhouette(codes)):
        assert metrics.adjusted_rand_score(ids, clusters.clusters_at(codes, level)) > 0.9


def test_one_code_and_equal_codes_are_one_cluster():
    for count in (1, 50):
        codes = np.ones((count, 4), "f4")
        assert not clusters.clusters_at(codes, clusters.level_by_silhouette(codes)).any()


def test_a_moved_label_is_doubted_and_a_lone_picture_is_not():
    codes, truth = subjects(0, [1, *[10] * 20], 0.5)
    ids = truth.copy()
    ids[[5, 77]] = 9, 3
    rival, score = doubts.label_doubts(codes, ids)
    assert set(np.argsort(-score)[:2]) == {5, 77} and score[0] == -np.inf
    assert rival[[5, 77]].tolist() == truth[[5, 77]].tolist()


@pytest.mark.parametrize("noise", [0.2, 0.9])
def test_a_subject_under_two_names_has_a_likeness_of_one(noise):
    codes, ids = subjects(0, [20] * 30, noise, 64)
    ids[:10] = 30
    ((pair, likeness),) = doubts.same_subjects(codes, ids).items()
    assert (pair, likeness) == ((0, 30), pytest.approx(1, abs=0.1))
