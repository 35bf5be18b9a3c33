import dataclasses
import itertools

import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from gvae_tf.data import GroupedImages, group_batches
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.data.stored_images import ALIGNMENT
from gvae_tf.errors import UserError


def members(data, steps, **arguments):
    batches = group_batches(data, **arguments).take(steps).as_numpy_iterator()
    return np.array([batch["images"][..., 0, 0, 0] for batch in batches])


def test_groups_are_distinct_members_of_one_class_and_short_ones_are_masked(numbered):
    data = numbered(1, 3, 5, 6, 40)
    batch = next(group_batches(data, group_size=5, batch_size=200).as_numpy_iterator())
    assert batch["images"].dtype == np.uint8
    assert set(batch["class_id"]) == set(range(5))
    groups = zip(batch["images"][..., 0, 0, 0], batch["mask"], batch["class_id"], strict=True)
    for indices, mask, class_id in groups:
        assert (data.class_ids[indices] == class_id).all()
        assert len(set(indices[mask])) == mask.sum() == min(5, data.class_sizes[class_id])


def test_every_subset_is_equally_likely(numbered):
    groups = np.sort(members(numbered(6), 1, group_size=3, batch_size=8000)[0], axis=1)
    subsets, counts = np.unique(groups, axis=0, return_counts=True)
    assert list(map(tuple, subsets)) == list(itertools.combinations(range(6), 3))
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_batch_is_a_function_of_seed_step_and_worker(numbered):
    data = numbered(20, 30, 40)
    unbroken = members(data, 6, seed=1)
    np.testing.assert_array_equal(members(data, 2, seed=1, first_step=4), unbroken[4:])
    others = [
        members(data, 6, seed=2),
        members(data, 6, seed=0),
    ]
    assert len(np.unique(np.concatenate([unbroken, *others]), axis=0)) == 18
    parts = [members(data, 6, seed=1, worker=worker, workers=2) for worker in range(2)]
    np.testing.assert_array_equal(np.hstack(parts), unbroken)


def runs_python(data):
    graph = tf.compat.v1.GraphDef.FromString(group_batches(data)._as_serialized_graph().numpy())
    operations = {node.op for function in graph.library.function for node in function.node_def}
    assert "GatherV2" in operations
    return any("PyFunc" in operation for operation in operations)


def test_no_python_runs_in_a_step(numbered):
    assert not runs_python(numbered(9))


@pytest.mark.parametrize(
    ("shape", "dtype"), [((6, 9, 8, 3), "uint8"), ((6, 9, 8, 1), "uint8"), ((6, 5), "float32")]
)
def test_users_data_streams_only_beyond_the_limit(monkeypatch, shape, dtype):
    examples = np.random.default_rng(0).integers(256, size=shape).astype(dtype)
    dataset = from_arrays(examples, [0, 0, 0, 1, 1, 1], None, None)
    for limit, streams in ((examples.nbytes, False), (examples.nbytes - 1, True)):
        monkeypatch.setattr("gvae_tf.data.dataset.MOST_BYTES_IN_MEMORY", limit)
        training = dataset.read(["train"])
        assert runs_python(training) == streams
        np.testing.assert_array_equal(training.images, examples, strict=True)
        assert np.asarray(training.images).ctypes.data % ALIGNMENT == 0


def test_fingerprint_follows_pixels_and_classes(numbered):
    changed = numbered(2, 3)
    changed.images[0] += 1
    assert numbered(2, 3).fingerprint == numbered(2, 3).fingerprint
    assert len({data.fingerprint for data in (numbered(2, 3), numbered(3, 2), changed)}) == 3


@pytest.mark.parametrize("class_ids", [[1, 1, 2], [0, 1, 0], [0, 2, 2], [0, 0]])
def test_refuses_classes_out_of_order(class_ids):
    with pytest.raises(ValueError, match="Expected"):
        GroupedImages(np.zeros((3, 1, 1, 1), np.uint8), np.array(class_ids))


def across(data, domains, **arguments):
    data = dataclasses.replace(data, domains=np.array(list(domains)))
    batches = group_batches(data, grouping="across_domains", **arguments)
    batch = next(batches.as_numpy_iterator())
    return data, batch["images"][..., 0, 0, 0], batch["mask"], batch["class_id"]


def test_pairs_cross_domains_and_are_all_equally_likely_whatever_the_domains_sizes(numbered):
    _, pairs, mask, _ = across(numbered(6), "ABACAB", group_size=2, batch_size=12000)
    found, counts = np.unique(np.sort(pairs, axis=1), axis=0, return_counts=True)
    sizes = {0: 3, 2: 3, 4: 3, 1: 2, 5: 2, 3: 1}
    expected = [p for p in itertools.combinations(range(6), 2) if sizes[p[0]] != sizes[p[1]]]
    assert mask.all()
    assert list(map(tuple, found)) == expected
    shares = np.array([1 / (3 * sizes[i] * sizes[j]) for i, j in expected])
    assert stats.chisquare(counts, 12000 * shares).pvalue > 0.001


@pytest.mark.parametrize("group_size", [1, 2, 3, 7])
def test_groups_larger_than_the_domains_go_round_without_repeating_an_image(numbered, group_size):
    domains = "AAAA" + "AAAAAABBBBBB" + "ABCD" + "ABBBB"
    data, *batch = across(numbered(4, 12, 4, 5), domains, group_size=group_size, batch_size=400)
    for indices, mask, class_id in zip(*batch, strict=True):
        assert (data.class_ids[indices] == class_id).all()
        assert len(set(indices[mask])) == mask.sum()
        available = len(set(data.domains[data.class_ids == class_id]))
        assert len(set(data.domains[indices[mask]])) == min(group_size, available)
        if class_id < 3:
            assert mask.sum() == min(group_size, data.class_sizes[class_id])
    assert set(batch[0].ravel()) == set(range(25))


def test_views_stand_for_domains_and_data_with_neither_is_refused(numbered):
    viewed = dataclasses.replace(numbered(9), views=np.array([*"aaaaaaaab"]))
    pairs = members(viewed, 1, group_size=2, batch_size=50, grouping="across_domains")[0]
    assert (pairs.max(axis=1) == 8).all()
    with pytest.raises(UserError, match="no domains or views"):
        group_batches(numbered(9), grouping="across_domains")
