import os
import shutil

import numpy as np
import pytest
from PIL import Image

from gvae_tf import data
from gvae_tf.data.own.holdout import hold_out
from gvae_tf.data.own.layout import list_folder
from gvae_tf.data.store import prepared_root
from gvae_tf.errors import UserError
from tests.own.files import fading, groups, picture, save, video


def opened(location, **options):
    return data.open_dataset("folder", location, image_size="24x16", **options)


def everything(dataset):
    return dataset.read(dataset.splits)


def fingerprint(dataset):
    return dataset.fingerprint(dataset.read(["train"]))


def test_pixels_and_groups_come_back_as_they_were_saved(tmp_path):
    whole = everything(opened(groups(tmp_path, [2, 1, 3])))
    assert whole.class_names.tolist() == ["group0", "group1", "group2"]
    assert whole.class_sizes.tolist() == [2, 1, 3]
    np.testing.assert_array_equal(whole.images[4], picture([2, 1]))


def test_clutter_changes_nothing_and_unreadable_pictures_are_named(tmp_path):
    clean = opened(groups(tmp_path / "clean", [2, 2]))
    folder = groups(tmp_path / "used", [2, 2])
    for name in ("group0/._0.png", ".cache/a.png", "__MACOSX/group0/0.png", "cover.png"):
        save(folder / name)
    for name in ("group0/Thumbs.db", "notes.txt", "group1/broken.JPG", "group1/phone.heic"):
        (folder / name).write_bytes(b"no picture")
    os.mkfifo(folder / "group0" / "pipe")
    (folder / "empty").mkdir()
    used = opened(folder)
    assert fingerprint(used) == fingerprint(clean)
    assert used.notes == [
        "2 files could not be read: group1/broken.JPG, group1/phone.heic.",
        "1 file left out, as only pictures in a group's folder count: cover.png.",
    ]


def test_names_may_have_any_letters(tmp_path):
    for number, name in enumerate(["Zoe\u0308", "猫", "a,b 'c'", os.fsdecode(b"\xe9\x1b")]):
        for member in range(2):
            save(tmp_path / name / f"{member}{name}.png", picture([number, member]))
    assert set(everything(opened(tmp_path)).class_names) == {"Zoë", "猫", "a,b 'c'", "\\udce9\\x1b"}


@pytest.mark.parametrize(
    ("files", "depth", "expected"),
    [
        (["a/1", "a/old/2", "b/1"], None, {"a", "b"}),
        (["wrap/a/1", "wrap/b/1"], None, {"a", "b"}),
        (["a/images/1", "b/images/1"], None, {"a", "b"}),
        (["a/x/1", "a/y/1", "b/x/1"], 1, {"a", "b"}),
        (["a/x/1", "a/y/1", "b/x/1"], 2, {"a/x", "a/y", "b/x"}),
        (["Train/a/1", "Train/b/1", "val/c/1"], None, {"a train", "b train", "c validation"}),
    ],
)
def test_layouts(tmp_path, files, depth, expected):
    for name in files:
        save(tmp_path / f"{name}.png")
    labels = list_folder(str(tmp_path), depth).labels
    assert {f"{label.group} {label.split}".strip() for label in labels} == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "holds no picture or video"),
        (["1", "2"], "no folder of them"),
        (["a/1", "a/2"], "only one group, a"),
        (["a/1", "b/2"], "No group has two"),
        (["a/x/1", "a/y/2", "b/x/3"], "--group_depth=1 if a is one group"),
    ],
)
def test_refusals(tmp_path, files, message):
    for name in files:
        save(tmp_path / f"{name}.png")
    with pytest.raises(UserError, match=message):
        opened(tmp_path)


def test_a_clip_is_a_group(tmp_path):
    for name, count in (("day/a.MP4", 5), ("day/b.avi", 3), ("c.mkv", 4)):
        video(tmp_path / name, fading(count))
    save(tmp_path / "day" / "a.jpg")
    whole = everything(opened(tmp_path, frame_step=2))
    assert dict(zip(whole.class_names, whole.class_sizes, strict=True)) == {
        "c.mkv": 2,
        "day/a.MP4": 3,
        "day/b.avi": 2,
    }


def test_grey_pictures_get_one_channel(tmp_path):
    for path in groups(tmp_path, [2, 2]).glob("*/*"):
        Image.open(path).convert("L").save(path)
    np.testing.assert_array_equal(
        everything(opened(tmp_path)).images[0][..., 0], picture([0, 0]).convert("L")
    )
    assert everything(opened(tmp_path, channels=3)).image_shape == (16, 24, 3)


def test_prepared_data_follows_the_folder_and_leaves_no_old_copy(tmp_path, capsys):
    folder = groups(tmp_path / "photos", [2, 2])
    path = save(folder / "group0" / "x.bmp", picture(1))
    before = opened(folder)
    copies, pixels = (
        len(list(prepared_root().glob("*/*/rows"))),
        np.array(everything(before).images),
    )
    capsys.readouterr()
    assert fingerprint(opened(folder)) == fingerprint(before)
    assert "Preparing" not in capsys.readouterr().err

    times = path.stat().st_atime_ns, path.stat().st_mtime_ns
    os.utime(save(path, picture(2)), ns=times)
    assert fingerprint(opened(folder)) != fingerprint(before)
    assert len(list(prepared_root().glob("*/*/rows"))) == copies
    np.testing.assert_array_equal(everything(before).images, pixels)
    moved = shutil.copytree(folder, tmp_path / "moved")
    assert fingerprint(opened(moved)) == fingerprint(opened(folder))


def test_a_group_keeps_its_split_as_the_data_grows():
    names = [f"product {number}" for number in range(1000)]
    few, many = hold_out(names[:100]), hold_out(names)
    assert all(few.get(name) == many.get(name) for name in names[:100])
    assert 120 < list(many.values()).count("test") < 180


@pytest.mark.parametrize(
    ("count", "test", "validation"), [(4, 0, 0), (5, 2, 0), (8, 2, 2), (12, 3, 3)]
)
def test_few_groups_leave_most_to_train_on(count, test, validation):
    splits = list(hold_out(map(str, range(count))).values())
    assert (splits.count("test"), splits.count("validation")) == (test, validation)


CSV = "path,group\na/0.png,x\na/1.png,x\nb/0.png,y\nb/1.png,y\n"


@pytest.fixture
def table(tmp_path):
    for folder in "ab":
        for member in range(4):
            save(tmp_path / folder / f"{member}.png", picture([ord(folder), member]))

    def read(text):
        (tmp_path / "list.csv").write_bytes(text.encode())
        return opened(tmp_path / "list.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n"),
        "My shop,\n\n" + CSV.replace("path,group", " Path , GROUP").replace("x\n", "x \n,\n"),
        CSV.replace("/", "\\"),
        "group,price,path\ny,1,./b/1.png\ny,2,b/0.png\nx,,a/1.png\nx,,a/0.png\nx,,a/0.png\n",
    ],
)
def test_a_table_as_spreadsheets_save_it(table, text):
    assert fingerprint(table(text)) == fingerprint(table(CSV))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("file,label\na/0.png,x\n", "needs the columns path, group"),
        (CSV + "a/2.png,\n", "line 6: give both"),
        (CSV + "a/2.png,X\n", "line 6: the group 'X' is also spelled 'x'"),
        (CSV + "a/2.png,007\na/3.png,7.0\n", "'7.0' is also spelled '007'"),
        (CSV + "a/2.png,#N/A\n", "missing or rounded"),
        (CSV + "a/2.png,4.01235E+12\n", "missing or rounded"),
        (CSV + "a/0.png,y\n", "listed above with other labels"),
        (CSV + "a/2.png,Smith, J\n", "more cells than the header"),
        (CSV.replace("a/0.png,x", 'a/0.png,"x'), "check the quotes"),
        (CSV.replace(".png", ".jpg"), "No file of"),
        ("path,group,split\na/0.png,x,holdout\n", "'holdout' is not train"),
    ],
)
def test_an_unclear_table_names_the_cause(table, text, message):
    with pytest.raises(UserError, match=message):
        table(text)


def test_names_marked_exact_are_taken_as_they_are(table, tmp_path):
    (tmp_path / "exact_names.txt").touch()
    names = everything(table(CSV + "a/2.png,X\na/3.png,NA\n")).class_names
    assert names.tolist() == ["NA", "X", "x", "y"]


def test_a_table_with_domains_may_share_its_groups_between_splits(table):
    rows = [
        f"{group}/{member}.png,{group},{'day,front,train' if member < 2 else 'night,,TEST'}"
        for group in "ab"
        for member in range(4)
    ]
    dataset = table("\n".join(["path,group,domain,view,split", *rows]))
    assert (dataset.factors, dataset.splits) == (("group", "domain"), ["train", "test"])
    assert set(dataset.read(["train"]).views) == {"front"}
    assert set(dataset.read(["test"]).domains) == {"night"}
