"""Which group and split each file of a folder gets. Listing reads no pixels, so files are empty."""

import os
import re

import pytest

from gvae_tf.config.layout import Layout
from gvae_tf.data.own import from_files
from gvae_tf.errors import UserError


def list_files(location, depth, **layout):
    return from_files.list_files(location, Layout(group_depth=depth, **layout))


def list_gallery(location, depth, **layout):
    return from_files.list_gallery(location, Layout(group_depth=depth, **layout))


def made(folder, files):
    for name in files.split(",") if "," in files else files.split():
        path = folder / (name if "." in name[-7:] else f"{name}.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return str(folder)


def told(listing):
    """Each file's label, in order of path."""
    return " ".join(f"{label.group}:{label.split}".rstrip(":") for label in listing.labels)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("train", "test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("train_set", "test_set"),
        ("Training Data", "Test"),
        ("train2014", "test2017"),
        ("TrainSet", "TestSet"),
        ("bounding_box_train", "bounding_box_test"),
        ("train", "query"),
        ("images/train", "images/test"),
        ("train/train_images", "test/test_images"),
    ],
)
@pytest.mark.parametrize("depth", [None, 1, 2])
def test_split_folders_are_no_groups(tmp_path, train, test, depth):
    beside = os.path.join(os.path.dirname(train) * ("images/" in train), "seg_pred/seg_pred/1")
    folder = made(tmp_path, f"{train}/a/1,{train}/b/1,{test}/c/1,{beside}")
    labels = {(label.group, label.split) for label in list_files(folder, depth).labels}
    assert labels == {("a", "train"), ("b", "train"), ("c", "test")}

    listing = list_files(made(tmp_path, f"{test}/a/2,{test}/c/2"), depth)
    assert sorted(told(listing).split()) == ["a:test", "a:train", "b:train", "c:test", "c:test"]
    assert "1 file left out" in listing.notes[0]


@pytest.mark.parametrize(
    ("files", "depth", "expected"),
    [
        ("a/test/1 a/train/1 b/train/1", None, "a:test a:train b:train"),
        ("a/test/1 a/train/1 b/test/1 b/train/1", 2, "a:test a:train b:test b:train"),
        ("a/extra/1 a/test/1 a/train/1 b/1", 1, "a a:test a:train b"),
        (
            "cat_test/1 cat_train/1 dog_test/1 dog_train/1",
            None,
            "cat:test cat:train dog:test dog:train",
        ),
        ("gallery/a/1 query/b/1", None, "a b"),
        ("test/c.mp4 train/a.mp4 train/test.mp4", None, "c.mp4:test a.mp4:train test.mp4:train"),
        ("test/all/b/1 train/all/a/1", None, "all/b:test all/a:train"),
        (
            "test/V/Onion/Leek/1 train/F/Fig/1 train/V/Leek/1",
            3,
            "V/Leek:test F/Fig:train V/Leek:train",
        ),
        ("test/b/front/1 train/a/front/1", 2, "b/front:test a/front:train"),
        ("wrap/a/1 wrap/b/1 wrap/cover", None, "a b"),
        # Subjects whose names only sound like splits.
        ("bullet_train/1 test_tube/1", None, "bullet_train test_tube"),
        ("Dev/1 Val/1", None, "Dev Val"),
        ("test1/1 test2/1", None, "test1 test2"),
        ("car/x/1 car/y/1 train/x/1 train/y/1", 2, "car/x car/y train/x train/y"),
        ("a/1 b/1 c/1 d/1 test/1 train/1", None, "a b c d test train"),
        ("a/1 test/1 train/1", 1, "a test train"),
        ("test/bus/1 train/train/1", None, "bus:test train:train"),
        ("Recycled/1 trash/1", None, "Recycled trash"),
        ("1.1/1.png 1.10/1.png", None, "1.1 1.10"),
        ("a /1,a/1,a\u200b/1,b/1", None, "a a a b"),
    ],
)
def test_groups(tmp_path, files, depth, expected):
    assert told(list_files(made(tmp_path, files), depth)) == expected


def test_splits_without_groups_are_not_taken_for_groups(tmp_path):
    with pytest.raises(UserError, match="splits with no folder"):
        list_files(made(tmp_path, "box_train/1 box_test/1 boxes/1"), None)


@pytest.mark.parametrize("read", [list_files, list_gallery])
@pytest.mark.parametrize(
    ("files", "offers"),
    [
        ("F/Apple/Fuji/1 F/Apple/Gala/1 F/Kiwi/1 V/Leek/1", {3: 4, 2: 3, 1: 2}),
        ("Garlic/1 Ginger/1 Leek/1 Pepper/Green/1 Pepper/Red/1", {2: 5, 1: 4}),
        ("a/images/x/1 a/images/y/1 b/images/z/1", {3: 3, 1: 2}),
        ("a/cover a/x/1 a/y/1 b/1", {2: 4, 1: 2}),
    ],
)
def test_each_offered_depth_gives_the_groups_that_it_promises(tmp_path, read, files, offers):
    with pytest.raises(UserError) as refusal:
        read(made(tmp_path, files), None)
    hints = re.findall(r"--group_depth=(\d) if (\S+) is one group \((\d)", str(refusal.value))
    assert {int(depth): int(count) for depth, _, count in hints} == offers
    for depth, example, count in hints:
        groups = set(told(read(str(tmp_path), int(depth))).split())
        assert (example in groups, len(groups)) == (True, int(count))


@pytest.mark.parametrize(
    ("files", "depth", "expected"),
    [
        ("ann bob/1 bob/old/2.mp4 cy.mp4", None, "ann bob bob cy"),
        ("wrap/ann/1 wrap/bob/1 wrap/cy", None, "ann bob cy"),
        ("known/ann known/bob", None, "ann bob"),
        ("ann/IMG_1 ann/ann_2", None, "ann ann"),
        ("ann/front ann/side", 1, "ann ann"),
        ("test/ann/1 test/9 train/ann/1 train/bob/1", None, "ann ann bob"),
        ("test/ann train/bob", None, "ann bob"),
        ("ann/test/1 ann/train/1", 1, "ann ann"),
        ("bus/1 test/1 train/1", None, "bus test train"),
    ],
)
def test_galleries(tmp_path, files, depth, expected):
    assert told(list_gallery(made(tmp_path / "known", files), depth)) == expected


def test_a_gallery_of_one_folder_may_be_one_name_or_many(tmp_path):
    with pytest.raises(UserError, match=r"--group_depth=1 if that is one name, or give \S+people"):
        list_gallery(made(tmp_path, "people/ann people/bob"), None)
    assert told(list_gallery(str(tmp_path / "people"), None)) == "ann bob"
    assert told(list_gallery(str(tmp_path / "people/ann.png"), None)) == "ann"


@pytest.mark.parametrize("read", [list_files, list_gallery])
@pytest.mark.parametrize(
    ("one", "other"), [("Bob", "bob"), ("001", "1"), ("1", "1.0"), ("A1", "\uff211")]
)
def test_two_spellings_are_refused_until_names_are_marked_exact(tmp_path, read, one, other):
    folder = made(tmp_path, f"test/{one}/1.png train/{other}/1.png")
    with pytest.raises(UserError, match=r"also spelled .*exact_names\.txt"):
        read(folder, 1)
    (tmp_path / "exact_names.txt").touch()
    assert [label.group for label in read(folder, None).labels] == [one, other]


def test_litter_is_no_group(tmp_path):
    litter = "$Recycle.Bin,recycler,#recycle,#snapshot,@Recycle,@Recently-Snapshot,~snapshot,"
    litter += "Network Trash Folder,FOUND.000,__pycache__,a/@EADIR"
    made(tmp_path, ",".join(f"{name}/old/1.png" for name in litter.split(",")))
    made(tmp_path, "run/run.json run/checkpoints/a.index run/swaps view/thumbnails")
    listing = list_files(made(tmp_path, "view/projector_config.pbtxt a/1 b/1"), None)
    assert (told(listing), listing.notes) == ("a b", [])


def test_a_link_adds_only_what_is_not_there_without_it(tmp_path):
    made(tmp_path, "data/b/1 data/c/1 data/loose far/d/1 far/e/1 far/2 neighbour/1")
    links = {
        "data/a": "c",
        "data/b/sibling": "../c",
        "data/b/other.png": "../c/1.png",
        "data/b/up": "../..",
        "data/b/far": "../../far/d",
        "data/b/circle": "circle",
        "data/alias": "../far/d",
        "data/d": "../far/d",
        "data/eve": "../far/e",
        "far/d/next": "../e",
        "data/c/2.png": "../../far/2.png",
        "data/c/3.png": "../loose.png",
    }
    for link, target in links.items():
        (tmp_path / link).symlink_to(target)
    paths = list_files(str(tmp_path / "data"), None).paths
    names = [os.path.relpath(path, tmp_path / "data")[:-4] for path in paths]
    assert names == ["b/1", "c/1", "c/2", "c/3", "d/1", "eve/1"]


@pytest.mark.parametrize(
    ("files", "pattern", "expected"),
    [
        ("0042_c1_017 0042_c2_001 0043_c1_002 -1_c1_003", r"^(\d+)_", "0042 0042 0043"),
        ("cam1/Ann_Lee_01 cam2/Ann_Lee_02 cam2/Bo_01", r"(.+)_\d+\.", "Ann_Lee Ann_Lee Bo"),
        (
            "bounding_box_test/2_a bounding_box_train/1_a gt_bbox/1_b query/2_b",
            r"^(\d+)_",
            "2:test 1:train 2:test",
        ),
    ],
)
def test_the_subject_in_the_files_name(tmp_path, files, pattern, expected):
    listing = list_files(made(tmp_path, files), None, group_pattern=pattern)
    assert told(listing) == expected
    assert len(listing.notes) == (len(expected.split()) < len(files.split()))


def test_a_pattern_may_name_the_domain_and_must_fit(tmp_path):
    folder, named = made(tmp_path, "7_c1 7_c2"), r"(?P<group>\d+)_(?P<domain>c\d)"
    labels = list_gallery(folder, None, group_pattern=named).labels
    assert [label[:2] for label in labels] == [("7", "c1"), ("7", "c2")]
    with pytest.raises(UserError, match=r"finds no group .* such as 7_c1\.png"):
        list_files(folder, None, group_pattern="(x)")
    for unclear in ("(", r"\d+", "(a)(b)", "(?P<id>a)"):
        with pytest.raises(UserError, match="one pair of brackets"):
            Layout(group_pattern=unclear)
