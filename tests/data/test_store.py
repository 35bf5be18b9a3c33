"""What is prepared again, what is kept, and what a run knows its data by."""

import multiprocessing
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
import tensorflow_datasets as tfds

from gvae_tf import data
from gvae_tf.data import store
from gvae_tf.data.own import media
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.errors import UserError
from gvae_tf.migration import fingerprint_in
from tests.data.pictures import flag
from tests.data.pictures import save as save_array
from tests.own.files import fading, groups, picture, save, table_of, video

pytestmark = pytest.mark.usefixtures("own_root")


@pytest.fixture
def own_root(tmp_path, monkeypatch):
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path / "tfds"))


@pytest.fixture
def decoded(monkeypatch):
    """The names of the files that are read, in order of name."""
    names, start = [], media.MediaReader.__init__

    def watched(self, paths, *rest):
        names[:] = sorted(Path(path).name for path in paths)
        start(self, paths, *rest)

    monkeypatch.setattr(media.MediaReader, "__init__", watched)
    return names


def opened(location):
    return data.open_dataset("folder", location, image_size="24x16")


def fingerprint(dataset):
    return dataset.fingerprint(dataset.read(["train"]))


def assert_as_from_nothing(dataset, location):
    shutil.rmtree(store.prepared_root())
    fresh = opened(location)
    assert (fingerprint(dataset), dataset.notes) == (fingerprint(fresh), fresh.notes)
    np.testing.assert_equal(*(vars(one.read(one.splits)) for one in (dataset, fresh)))


@pytest.mark.parametrize(
    ("change", "read"),
    [
        (lambda at: save(at / "group0/new.png"), ["new.png"]),
        (lambda at: (at / "group1/0.png").unlink(), []),
        (lambda at: save(at / "group1/2.png", picture(9)), ["2.png"]),
        (lambda at: (at / "group1/2.png").rename(at / "group0/moved.png"), ["moved.png"]),
        (lambda at: (at / "group1/1.png").write_bytes(b"cut"), ["1.png"]),
    ],
)
def test_a_changed_folder_decodes_only_what_changed(tmp_path, decoded, change, read):
    folder = groups(tmp_path / "photos", [2, 3, 2])
    save(folder / "group0/pages.tif", save_all=True, append_images=[picture(1), picture(2)])
    before = opened(folder)
    change(folder)
    after = opened(folder)
    assert decoded == read
    assert fingerprint(after) != fingerprint(before)
    assert_as_from_nothing(after, folder)


def test_a_relabelled_table_decodes_only_its_damaged_files(tmp_path, decoded):
    table = table_of(tmp_path / "photos", "group", "aabbb")
    clip = video(tmp_path / "photos/clip.avi", fading(20))
    clip.write_bytes(clip.read_bytes()[:-420])
    table.write_text(table.read_text() + "\nclip.avi,c")
    assert 1 < opened(table).read(["train"]).class_sizes[2] < 20
    table.write_text(table.read_text().replace("02.png,b", "02.png,a"))
    after = opened(table)
    assert (decoded, after.notes) == (["clip.avi"], ["1 file could not be read: clip.avi."])
    assert after.read(["train"]).class_sizes[:2].tolist() == [3, 2]
    assert_as_from_nothing(after, table)


@pytest.mark.parametrize("how", ["interrupted", "killed"])
def test_preparing_that_is_cut_short_keeps_the_earlier_work(tmp_path, monkeypatch, decoded, how):
    folder = groups(tmp_path / "photos", [2, 2])
    opened(folder)
    save(folder / "group1/new.png")

    def stop(*_):
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(store, "write_json", stop)
        if how == "killed":
            child = multiprocessing.get_context("fork").Process(target=opened, args=[folder])
            child.start()
            child.join(60)
            child.terminate()
            assert child.exitcode == -signal.SIGKILL
        else:
            with pytest.raises(KeyboardInterrupt):
                opened(folder)
    after = opened(folder)
    assert (decoded, len(list(store.prepared_root().glob("*/*")))) == (["new.png"], 1)
    assert_as_from_nothing(after, folder)


def test_streaming_goes_on_while_the_data_is_prepared_anew(tmp_path, monkeypatch):
    monkeypatch.setattr("gvae_tf.data.dataset.MOST_BYTES_IN_MEMORY", 0)
    folder = groups(tmp_path / "photos", [2, 2])
    streamed = opened(folder).read(["train"]).images
    save(folder / "group0/0.png", picture(9))
    np.testing.assert_array_equal(opened(folder).read(["train"]).images[0], picture(9))
    np.testing.assert_array_equal(streamed[0], picture([0, 0]))


@pytest.mark.parametrize("name", ["rows", "about.json", "label_ids.npy", "spans.npy"])
def test_a_damaged_store_is_made_again(tmp_path, name):
    folder = groups(tmp_path / "photos", [2, 2])
    path = opened(folder).store.folder / name
    path.write_bytes(path.read_bytes()[:-9])
    assert len(opened(folder).read(["train"]).images) == 4
    save(folder / "group0/new.png")
    assert_as_from_nothing(opened(folder), folder)


@pytest.fixture
def cups(tmp_path):
    for name in ("cup1", "cup2", "cup9"):
        save_array(flag(64, 64), tmp_path / f"files/{name}-000-000.png")
    return tmp_path / "files"


def test_built_in_data_has_one_store_and_names_damaged_records(cups):
    before = data.open_dataset("eth80", cups)
    save_array(flag(64, 64)[::-1], cups / "cup9-000-000.png")
    builder = data.prepared("eth80", cups)
    assert fingerprint(builder.open()) != fingerprint(before)
    assert len(list(store.prepared_root().glob("*/*"))) == 1
    records = next(Path(builder.data_dir).glob("*-test.tfrecord*"))
    records.write_bytes(records.read_bytes()[:-9])
    with pytest.raises(UserError, match=f"{builder.data_dir} is damaged"):
        builder.open()


def test_prepared_data_that_is_read_only_has_its_store_elsewhere(cups, tmp_path, monkeypatch):
    builder = data.prepared("eth80", cups)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    # Permissions do not bind a superuser.
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert builder.open().store.folder.is_relative_to(tmp_path / "home/.cache/gvae_tf")


def test_the_fingerprint_follows_labels_and_the_part_that_trains(tmp_path):
    def of(header, cells):
        rows = [f"{group},{cell}" for group, cell in zip("aabb", cells, strict=True)]
        return opened(table_of(tmp_path / "photos", f"group,{header}", rows))

    plain = of("price", "1234")
    assert fingerprint(of("price", "4321")) == fingerprint(plain)
    others = [of("view", "1212"), of("view", "1221"), of("domain", "1212")]
    others.append(of("split", ["", "", "test", ""]))
    parts = [plain.read(["train"]).subset(np.arange(4) != row) for row in (0, 3)]
    assert len({*map(fingerprint, [plain, *others]), *map(plain.fingerprint, parts)}) == 7


def test_the_fingerprint_of_format_1(tmp_path, cups):
    for number in range(4):
        save_array(flag(16, 24) // (number + 1), tmp_path / f"{number}.png")
    (tmp_path / "list.csv").write_text(
        "path,group,view,domain,split,price\n"
        "0.png,é,up,day,train,1\n1.png,é,up,day,train,2\n2.png,a,,night,,3\n3.png,a,down,,,4\n"
    )
    table = opened(tmp_path / "list.csv")
    assert fingerprint_in(1, table, table.read(["train"]))[:16] == "bd981eef1088d5f5"
    built_in = data.open_dataset("eth80", cups)
    training = built_in.read(["train"])
    assert fingerprint_in(1, built_in, training) == training.fingerprint


def test_paths_are_read_as_a_folder_is(tmp_path, decoded):
    folder = groups(tmp_path / "photos", [2, 3])
    (folder / "broken.png").write_bytes(b"cut")
    video(folder / "clip.avi", fading(5))
    names = ["broken.png", "gone.png", "group0/1.png", "group1", "clip.avi"]
    given = [str(folder / name) for name in names], [1, 1, 1, 2, 3]
    dataset = from_arrays(*given, None, None, frame_step=2)
    assert dataset.notes == ["2 files could not be read: broken.png, gone.png."]
    training = dataset.read(["train"])
    assert training.class_sizes.tolist() == [1, 3, 3]
    np.testing.assert_array_equal(training.images[0], picture([0, 1]))

    mended = save(folder / "broken.png")
    assert len(from_arrays(*given, None, None, frame_step=2).read(["train"]).images) == 8
    assert decoded == ["broken.png", "gone.png"]
    mixed = from_arrays([mended, picture(1), picture(2)], [1, 1, 2], 8, None)
    assert mixed.read(["train"]).images.shape == (3, 8, 8, 3)
    with pytest.raises(UserError, match=r"2 files could not be read: .*a\.png.*Give pictures"):
        from_arrays([folder / "a.png", folder / "b.mp4"], [1, 2], None, None)
