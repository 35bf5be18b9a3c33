import gzip
import shutil

import numpy as np
import pytest
import requests
import tensorflow_datasets as tfds
from tensorflow_datasets.image_classification import mnist

from gvae_tf import data
from gvae_tf.config.data import Digits
from gvae_tf.data.built_in.rotated_mnist import RotatedMnist
from gvae_tf.data.built_in.utkface import has_duplicate
from gvae_tf.data.dataset import SPLITS
from gvae_tf.errors import UserError
from tests.data.domain_files import face, write_faces, write_idx, write_mnist
from tests.data.pictures import save

pytestmark = pytest.mark.usefixtures("small_cells")


def cells(images):
    names, counts = np.unique(np.char.add(images.labels(), images.domains), return_counts=True)
    return dict(zip(names.tolist(), counts.tolist(), strict=True))


def test_digits_are_turned_anticlockwise_and_no_source_serves_twice(tmp_path):
    write_mnist(tmp_path)
    splits = [data.load("rotated_mnist", split, tmp_path, left_out_angle=45) for split in SPLITS]
    training, validation, test = splits
    assert cells(training) == {f"{d}{a}": 2 for d in range(10) for a in (0, 15, 30, 60, 75)}
    assert cells(validation) == cells(test) == {f"{digit}45": 2 for digit in range(10)}
    sources = []
    for split in splits:
        for image, digit, angle in zip(split.images, split.labels(), split.domains, strict=True):
            turn = np.radians(int(angle))
            row, column = round(13.5 - 9 * np.sin(turn)), round(13.5 + 9 * np.cos(turn))
            assert image[row, column, 0] == pytest.approx(100 + 15 * int(digit), abs=1)
            sources.append((digit, image[14, 14, 0]))
    assert len(set(sources)) == len(sources) == 140


def test_idx_files_as_browsers_and_unpackers_leave_them(tmp_path):
    write_mnist(tmp_path / "clean")
    (tmp_path / "saved").mkdir()
    for number, path in enumerate(sorted((tmp_path / "clean").iterdir())):
        name = path.name if number % 2 else path.stem.replace("-idx", ".idx").upper()
        (tmp_path / "saved" / name).write_bytes(gzip.decompress(path.read_bytes()))
    clean, saved = (data.load("rotated_mnist", "train", tmp_path / f) for f in ("clean", "saved"))
    assert clean.fingerprint == saved.fingerprint


def test_tfds_mnist_gives_the_draw_of_the_idx_files(tmp_path, monkeypatch):
    write_mnist(tmp_path / "files")

    def unpacked(manager, addresses):
        for key, address in addresses.items():
            packed = tmp_path / "files" / address.rsplit("/", 1)[1]
            (tmp_path / key).write_bytes(gzip.decompress(packed.read_bytes()))
        return {key: tmp_path / key for key in addresses}

    def unreachable(manager, addresses):
        raise requests.ConnectionError

    monkeypatch.setattr(mnist, "_TRAIN_EXAMPLES", 300)
    monkeypatch.setattr(mnist, "_TEST_EXAMPLES", 300)
    monkeypatch.setattr(tfds.download.DownloadManager, "download_and_extract", unreachable)
    with pytest.raises(UserError, match=r"Could not download MNIST.*--data_dir"):
        data.prepare(RotatedMnist(data_dir=tmp_path / "tfds", options=Digits()))
    monkeypatch.setattr(tfds.download.DownloadManager, "download_and_extract", unpacked)
    builder = RotatedMnist(data_dir=tmp_path / "tfds", options=Digits())
    data.prepare(builder)
    expected = data.load("rotated_mnist", "test", tmp_path / "files")
    assert builder.open().read(["test"]).fingerprint == expected.fingerprint


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.unlink(), r"t10k-images-idx3-ubyte\.gz is not under"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "damaged or incomplete"),
        (lambda path: path.write_text("<html>Not found</html>"), "damaged or incomplete"),
        (lambda path: write_idx(path, np.zeros((7, 28, 28))), "differ in number"),
        (lambda path: write_idx(path, np.zeros((300, 28, 28))), "have 1 test images of the digit"),
    ],
)
def test_bad_idx_files_are_named(tmp_path, damage, message):
    write_mnist(tmp_path)
    damage(tmp_path / "t10k-images-idx3-ubyte.gz")
    with pytest.raises(UserError, match=message):
        data.prepared("rotated_mnist", tmp_path)


def test_any_share_of_white_faces_at_one_training_size(tmp_path):
    write_faces(tmp_path)
    tests = set()
    for percent, white in ((100, 8), (75, 6), (0, 0)):
        builder = data.prepared("utkface", tmp_path, white_percent=percent, faces_per_sex=8)
        training, test = (builder.open().read([split]) for split in ("train", "test"))
        expected = {"White": white, "Black": 8 - white}
        assert cells(training) == {
            sex + race: count
            for sex in ("female", "male")
            for race, count in expected.items()
            if count
        }
        tests.add(test.fingerprint)
    assert (len(tests), list(cells(test).values())) == (1, [4] * 4)
    np.testing.assert_array_equal(test.images[:, 2, 2, 0] > 128, test.labels() == "female")
    np.testing.assert_array_equal(test.images[:, -3, 2, 1] > 128, test.domains == "Black")
    with pytest.raises(UserError, match=r"needs 9 White male faces to train on, and there are 8"):
        data.load("utkface", "train", tmp_path, white_percent=100, faces_per_sex=9)


def test_odd_names_are_read_or_counted(tmp_path):
    write_faces(tmp_path / "UTKFace")
    shutil.copytree(tmp_path / "UTKFace", tmp_path / "crop_part1")
    sound = ["24_0_1_20170116220224657 .jpg.chip.jpg", "55_0_1_20170116232725357jpg.chip.jpg"]
    malformed = ["39_1_20170116174525125.jpg.chip.jpg", "61_1_20170109142408075.jpg.chip.jpg"]
    for number, name in enumerate([*sound, *malformed, "28_1_2_201701161846515488.jpg.chip.jpg"]):
        save(face(0, 1, 100 + number), tmp_path / "UTKFace" / name)
    assert data.prepared("utkface", tmp_path).notes == [
        "2 files are skipped: their names lack an age, sex or race.",
        "14,545 of the 14,603 White and Black faces of UTKFace are missing.",
    ]


def test_a_face_with_a_copy_is_never_scored_on(tmp_path):
    write_faces(tmp_path)
    originals = [face(1, 0, number) for number in range(6)]
    changes = (lambda x: x, lambda x: x // 2 + 60, lambda x: x[:, ::-1])
    for number, original in enumerate(originals):
        # Some of the copies have other labels.
        name = f"30_{number % 2}_0_2018{number}.jpg.chip.jpg"
        save(changes[number % 3](original), tmp_path / name, "JPEG")
    builder = data.prepared("utkface", tmp_path)
    assert "12 faces look like copies" in builder.notes[-1]
    scored = np.concatenate([builder.open().read([split]).images for split in SPLITS[1:]])
    small = np.array([image[1::3, 1::3][1:65, 1:65] for image in originals], float)
    distances = np.abs(scored[:, None] - small).mean(axis=(2, 3, 4))
    assert distances.min() > 25
    assert not has_duplicate(scored).any()

    for path in list(tmp_path.glob("*_1_1_*"))[:8]:
        path.unlink()
    with pytest.raises(UserError, match="have 6 different Black female faces"):
        data.prepared("utkface", tmp_path)
