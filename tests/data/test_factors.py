"""Named factors, and the views that serve as poses."""

import dataclasses

import numpy as np
import pytest

from gvae_tf import data
from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.stored_images import StoredImages
from gvae_tf.evaluation import swap_error
from tests.data.pictures import flag
from tests.own.files import table_of


def listed(folder, header, rows):
    return data.load("folder", "train", table_of(folder, header, rows), image_size="24x16")


class Flags(GroupedBuilder):
    IMAGE_SHAPE = (10, 18, 3)
    LABELS = ("poses", "shade")

    def _plan(self, files):
        def read(shades):
            return Members([flag(20, 36) // shade for shade in shades], poses="ab", shade=shades)

        yield PlannedClass("second", "train", read, [3, 4])
        yield PlannedClass("first", "train", read, [1, 2])


def test_a_builder_declares_its_shape_and_its_factors():
    data.prepare(builder := Flags())
    flags = builder.open().read(["train"])
    assert flags.images[:, 0, -1, 0].tolist() == [240, 120, 80, 60]
    assert flags.image_shape == (10, 18, 3)
    np.testing.assert_equal(flags.factors, {"pose": [*"abab"], "shade": [*"1234"]})
    part = flags.subset(np.array([False, True, True, False]))
    np.testing.assert_equal(part.factors, {"pose": [*"ba"], "shade": [*"23"]})
    assert (part.poses.tolist(), part.views) == (["b", "a"], None)
    with pytest.raises(ValueError, match="Expected 2 labels"):
        dataclasses.replace(part, other_factors=flags.other_factors)


def test_further_columns_are_factors_if_they_are_short_and_are_never_refused(tmp_path):
    header = "group,Colour,pose,,note,note,story"
    rows = ['a,red,sits,x,1,"two\nlines",', "a,RED,stands", f"b,#N/A,sits,,,,{'long ' * 9}"]
    factors = listed(tmp_path, header, rows).factors
    np.testing.assert_equal(
        factors, {"colour": ["red", "RED", "#N/A"], "note": ["two\nlines", "", ""]}
    )


@pytest.mark.parametrize(
    ("header", "rows", "poses"),
    [
        ("view", "a,1 a,2 b,2 b,1", ["1", "2", "2", "1"]),
        ("view", "a,1 a,2 a, b,1 b, b,3", ["1", "", "", "1", "", ""]),
        ("view", "a,1 a,2 b,3 b,4", None),
        ("view", "a,1 a,1 a,2 b,1 b,1 b,2", None),
        ("view,domain", "a,1,x a,1,y b,1,y b,2,x", ["", "1 in y", "1 in y", ""]),
        ("domain", "a,x a,y b,x b,y", None),
    ],
)
def test_a_view_is_a_pose_where_it_means_one_picture_of_several_groups(
    tmp_path, header, rows, poses
):
    found = listed(tmp_path, f"group,{header}", rows.split()).poses
    assert poses == (found if found is None else found.tolist())


def test_pictures_in_no_pose_are_never_compared(tmp_path):
    rows = [f"{group},{view}" for group in "abc" for view in range(13)]
    images = listed(tmp_path, "group,view", ["a,0", "b,1", *rows])
    unknown = np.flatnonzero(images.poses == "")
    assert images.views[unknown].tolist() == ["0", "0", "1", "1"]
    swaps = swap_error.draw_swaps(images)
    assert set(swaps.truths) == set(swaps.transformations) == set(range(41)) - set(unknown)


def test_swap_baselines_read_a_large_training_set_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(swap_error, "SWAPS", 20)
    rows = [f"{group},{view},train" for group in "abcde" for view in "12"]
    whole = listed(tmp_path, "group,view,split", rows)
    expected = swap_error.swap_baselines(whole, whole)
    truths = swap_error.draw_swaps(whole).truths
    means = whole.images.reshape(5, 2, 16, 24, 3).mean(axis=0)[truths % 2]
    assert expected["mean_of_pose"] == pytest.approx(
        np.mean((means - whole.images[truths]) ** 2) / 255**2
    )

    monkeypatch.setattr("gvae_tf.data.dataset.MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr(swap_error, "VALUES_AT_ONCE", 2 * whole.images[0].size)
    stored, counts, read = listed(tmp_path, "group,view,split", rows), [], StoredImages.__getitem__
    monkeypatch.setattr(
        StoredImages, "__getitem__", lambda self, rows: counts.append(len(rows)) or read(self, rows)
    )
    assert swap_error.swap_baselines(whole, stored) == pytest.approx(expected)
    assert counts == [2, 2, 1] * 2
