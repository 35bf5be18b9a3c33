"""Cars3D, dSprites and 3D Shapes on small files in the real formats, and pairs by factors."""

import itertools

import h5py
import numpy as np
import pytest
import scipy.io
import tensorflow_datasets as tfds

from gvae_tf import data
from gvae_tf.data.factors import factor_ids
from gvae_tf.errors import SettingError, UserError
from tests.data.pictures import assert_is_flag, flag


def test_cars3d(tmp_path):
    rendered = np.zeros((128, 128, 3, 24, 4), np.uint8)
    rendered[..., 5, 2] = flag(128, 128)
    # The 55th car is not in the archive, so the 58th has place 56.
    for number in (2, 3, 58):
        scipy.io.savemat(tmp_path / f"car_{number:03}_mesh.mat", {"im": rendered})
    cars = data.open_dataset("cars3d", tmp_path)
    names = [cars.groups_in(split) for split in ("train", "validation", "test")]
    assert names == [{"car_002"}, {"car_003"}, {"car_058"}]
    assert cars.notes == ["180 of the 183 cars are missing."]
    test = cars.read(["test"])
    (shown,) = np.flatnonzero(test.images.any(axis=(1, 2, 3)))
    assert_is_flag(test.images[shown])
    view = "yaw05-pitch2"
    factors = {name: values[shown] for name, values in test.factors.items()}
    assert factors == {"view": view, "pose": view, "yaw": "5", "pitch": "2"}

    scipy.io.savemat(tmp_path / "car_002_mesh.mat", {"im": rendered[..., 0]})
    with pytest.raises(UserError, match=r"car_002_mesh\.mat is damaged"):
        data.open_dataset("cars3d", tmp_path)


@pytest.fixture
def download(tmp_path, monkeypatch):
    path = tmp_path / "made_up.h5"
    monkeypatch.setattr(tfds.download.DownloadManager, "download", lambda *_: path)
    return path


def every_combination(*sizes):
    return np.array([*itertools.product(*map(range, sizes))])


def test_dsprites_with_any_content(download):
    latents = every_combination(1, 3, 3, 2, 2, 1)
    images = np.zeros((len(latents), 64, 64), np.uint8)
    images[np.arange(len(latents)), latents[:, 1], latents[:, 4]] = 1
    with h5py.File(download, "w") as file:
        file.update({"imgs": images, "latents/classes": latents, "latents/values": latents / 2})
    usual = data.open_dataset("dsprites")
    assert (len(usual.names), usual.names[1]) == (9, "scale=00 shape=01")
    assert not usual.groups_in("train") & usual.groups_in("test")
    test = usual.read(["test"])
    place = (test.factors[name].astype(int) for name in ("shape", "x_position"))
    assert (test.images[np.arange(len(test.images)), *place] == 255).all()
    assert (test.image_shape, len(set(test.poses)), set(test.class_sizes)) == ((64, 64, 1), 4, {4})
    chosen = data.open_dataset("dsprites", content_factors="X_position, shape")
    assert (len(chosen.names), chosen.store.folder) == (6, usual.store.folder)
    with pytest.raises(SettingError, match="some, but not all, of those of dsprites: "):
        data.open_dataset("dsprites", content_factors="colour")


def test_shapes3d(download):
    labels = every_combination(2, 1, 3, 2, 2, 2) / 10
    images = np.broadcast_to(flag(64, 64), (len(labels), 64, 64, 3)).copy()
    images[:, 0, 0, 0] = np.arange(len(labels))
    with h5py.File(download, "w") as file:
        file.update({"images": images, "labels": labels})
    train = data.load("shapes3d", "train")
    assert_is_flag(train.images[0])
    hues = labels[train.images[:, 0, 0, 0], 2]
    np.testing.assert_allclose(train.factors["object_hue"].astype(int), 10 * hues)
    assert [*factor_ids(train)] == ["floor_hue", "object_hue", "scale", "shape", "orientation"]


def test_the_drawn_sprites_factors_tell_every_picture_apart():
    train = data.load("drawn_sprites", "train")
    factors = factor_ids(train)
    assert len({*zip(*factors.values(), strict=True)}) == len(train.images)
    assert len(factors) == 11
    np.testing.assert_array_equal(train.factors["direction"], train.views)
    skin = [*bytes.fromhex(train.factors["skin"][-96][1:])]
    assert (train.images[-96] == skin).all(axis=-1).any()


def test_a_tables_columns_are_factors_unless_they_name_each_picture():
    numbers, class_ids = np.arange(400), np.arange(400) // 100
    columns = {
        "angle": np.where(numbers == 7, "", (numbers / 3).astype(str)),
        "name": np.char.add("n", numbers.astype(str)),
        "fixed": np.full(400, "x"),
    }
    images = np.zeros((400, 1, 1, 1), np.uint8)
    factors = factor_ids(data.GroupedImages(images, class_ids, other_factors=columns))
    assert [*factors] == ["class", "angle"]
    assert np.bincount(factors["angle"]) == pytest.approx([1, *[20] * 20], abs=1)


def test_pairs_share_from_one_factor_to_all_but_one():
    table = every_combination(6, 6, 6)
    named = {"b": table[:, 1].astype(str), "c": table[:, 2].astype(str)}
    images = np.arange(216, dtype=np.uint8).reshape(-1, 1, 1, 1)
    batches = data.group_batches(
        data.GroupedImages(images, table[:, 0], other_factors=named),
        group_size=2,
        batch_size=6000,
        grouping="sharing_factors",
    )
    batch = next(batches.as_numpy_iterator())
    first, second = table[batch["images"][..., 0, 0, 0].T]
    shared = first == second
    # Of the 35 partners that share one given factor, 10 share a second by chance.
    expected = [0, 25 / 35 / 2, 1 - 25 / 35 / 2, 0]
    assert np.bincount(shared.sum(axis=1), minlength=4) / 6000 == pytest.approx(expected, abs=0.02)
    assert np.ptp(shared.mean(axis=0)) < 0.04
    assert batch["mask"].all()
    assert len(np.unique(first, axis=0)) == 216
