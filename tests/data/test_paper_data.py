"""The loaders, on small files in the real formats."""

import gzip

import av
import h5py
import numpy as np
import pytest
import scipy.io

from gvae_tf import data
from gvae_tf.errors import UserError
from gvae_tf.pipeline.preparing import training_data
from tests.data.pictures import assert_is_flag, flag, grey_flag, save
from tests.launch.commands import settings


def trained_classes(builder, *flags):
    training = training_data(builder.open(), settings(f"--dataset={builder.name}", *flags))
    return len(training.class_sizes)


def class_counts(builder):
    return {name: split.num_examples for name, split in builder.info.splits.items()}


def hdf5_mat(path):
    """MATLAB's v7.3 files keep 512 bytes of header before the HDF5."""
    return h5py.File(path, "w", userblock_size=512)


def test_reed_sprites(tmp_path):
    folder = tmp_path / "data/sprites"
    folder.mkdir(parents=True)
    for number in (0, 1, 10):
        frame = (flag(60, 60) if number == 10 else np.zeros((60, 60, 3))).ravel(order="F") / 255
        with hdf5_mat(folder / f"sprites_{number}.mat") as file:
            references = file.create_dataset("sprites", (21, 1), h5py.ref_dtype)
            for animation in range(21):
                frames = np.tile(frame, (2 if animation == 1 else 1, 1))
                references[animation, 0] = file.create_dataset(
                    f"#refs#/{animation}", data=frames
                ).ref
    splits = {"trainidx": [[1.0, 5.0]], "validx": [[2.0]], "testidx": [[11.0]]}
    scipy.io.savemat(folder / "sprites_splits.mat", splits)

    builder = data.prepared("reed_sprites", tmp_path)
    assert class_counts(builder) == {"train": 1, "validation": 1, "test": 1}
    assert builder.notes == ["1 of the 4 characters in sprites_splits.mat are missing."]
    assert trained_classes(builder) == class_counts(builder)["train"]
    test = builder.open().read(["test"])
    assert test.images.shape == (22, 64, 64, 3)
    assert_is_flag(test.images[5])
    assert test.poses[:3].tolist() == ["spellcast up 0", "spellcast left 0", "spellcast left 1"]

    (folder / "sprites_1.mat").write_bytes(b"cut short")
    with pytest.raises(UserError, match=r"sprites_1\.mat is damaged"):
        data.prepared("reed_sprites", tmp_path)


@pytest.mark.parametrize("hdf5", [False, True])
def test_yangs_chairs(tmp_path, hdf5):
    variables = {
        "images": np.stack([flag(64, 64)] * 6, axis=-1),
        "ids": np.array([[1.0, 1, 650, 650, 651, 651]]).T,
        "theta": np.array([[20.0, 30] * 3]),
        "phi": np.array([[11.0, 348] * 3]),
    }
    path = tmp_path / "chairs_data_64x64x3_crop.mat"
    if hdf5:
        with hdf5_mat(path) as file:
            file.update({name: values.T for name, values in variables.items()})
    else:
        scipy.io.savemat(path, variables)
    builder = data.prepared("chairs", path)
    assert class_counts(builder) == {"train": 1, "validation": 1, "test": 1}
    train, validation = class_counts(builder)["train"], class_counts(builder)["validation"]
    assert trained_classes(builder) == train + validation
    assert trained_classes(builder, "--eval_split=validation") == train
    assert trained_classes(builder, "--keep=best") == train
    test = builder.open().read(["test"])
    assert_is_flag(test.images[1])
    assert (test.views.tolist(), test.poses.tolist()) == (["11", "348"], ["20 11", "30 348"])


def test_aubrys_chairs_are_cropped_inverted_and_declared(tmp_path):
    render = np.full((600, 600, 3), 255, np.uint8)
    render[100:300, 250:450] -= flag(200, 200)
    for chair in range(10):
        renders = tmp_path / f"rendered_chairs/{chair:x}f3/renders"
        save(render, renders / "image_001_p020_t011_r096.png")
        save(render.min(axis=-1), renders / "image_031_p030_t000_r096.png")
    (tmp_path / "rendered_chairs/all_chair_names.mat").touch()
    builder = data.prepared("chairs", tmp_path)
    assert class_counts(builder) == {"train": 7, "validation": 1, "test": 2}
    assert "Aubry's renders, not the paper's" in builder.notes[0]
    test = builder.open().read(["test"])
    assert_is_flag(test.images[0])
    assert_is_flag(test.images[1, ..., :1])
    assert test.views.tolist() == ["11", "0"] * 2


def write_norb(path, values):
    magic = 0x1E3D4C55 if values.dtype == np.uint8 else 0x1E3D4C54
    header = np.array([magic, values.ndim, *values.shape, *[1] * (3 - values.ndim)], "<i4")
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wb") as file:
        file.write(header.tobytes() + values.tobytes())


def test_norb(tmp_path):
    pair = np.stack([grey_flag(96, 96), np.zeros((96, 96), np.uint8)])
    for half, instances, ending in (
        ("5x46789x9x18x6x2x96x96-training", [4, 4, 9, 4], ".mat.gz"),
        ("5x01235x9x18x6x2x96x96-testing", [0, 1, 0, 0], ".mat"),
    ):
        info = np.array([instances, [3] * 4, [34, 0, 2, 0], [5] * 4], "<i4").T
        kinds = {"dat": np.stack([pair] * 4), "cat": np.array([0, 0, 0, 4], "<i4"), "info": info}
        for kind, values in kinds.items():
            write_norb(tmp_path / f"smallnorb-{half}-{kind}{ending}", values)
    builder = data.prepared("norb", tmp_path)
    assert class_counts(builder) == {"train": 2, "validation": 1, "test": 3}
    test = builder.open().read(["test"])
    assert test.class_sizes.tolist() == [2, 1, 1]
    assert test.views.tolist() == ["340", "20", "0", "0"]
    assert_is_flag(test.images[0])

    damaged = next(tmp_path.glob("*testing-dat.mat"))
    damaged.write_bytes(damaged.read_bytes()[:5000])
    with pytest.raises(UserError, match=r"testing-dat\.mat or its cat or info file is damaged"):
        data.prepared("norb", tmp_path)


def write_face(folder, shot, count, upside_down=False):
    """A face with eyes at (300, 200) and mouth at (300, 250), whose crop is the flag."""
    picture = np.full((480, 640, 3), 77, np.uint8)
    picture[122:302, 210:390] = flag(180, 180)
    points = np.full((count, 2), 5.0)
    eyes, mouth = {16: ([0, 1], [9, 10]), 8: ([0, 1], [5, 6]), 6: ([0], [3, 4]), 2: ([0], [])}[
        count
    ]
    points[eyes], points[mouth] = (300, 200), (300, 250)
    if upside_down:
        picture, points = picture[::-1, ::-1], (640, 480) - points
    subject, session, recording, camera = shot.split("_")
    relative = f"session{session}/multiview/{subject}/{recording}/{camera[:2]}_{camera[2]}"
    save(picture, folder / "data" / relative / f"{shot}_09.png")
    save(picture // 2, folder / "data" / relative / f"{shot}_08.png")
    landmarks = folder / "annotations" / relative / f"{shot}_{'00' if count == 8 else '09'}.pos"
    landmarks.parent.mkdir(parents=True, exist_ok=True)
    landmarks.write_text(f"{count}\r\n" + "".join(f"{x} {y}\r\n" for x, y in points))
    return landmarks


def test_multipie(tmp_path):
    for subject in ("001", "002", "003", "004"):
        write_face(tmp_path, f"{subject}_01_01_051", 16)
    write_face(tmp_path, "346_01_01_081", 8, upside_down=True)
    write_face(tmp_path, "346_01_02_110", 6)
    write_face(tmp_path, "346_01_02_120", 2)
    write_face(tmp_path, "346_01_02_130", 8).unlink()
    last = write_face(tmp_path, "346_04_02_050", 16)
    builder = data.prepared("multipie", tmp_path)
    assert class_counts(builder) == {"train": 4, "test": 2}
    assert builder.notes[0] == "2 of the 9 pictures' landmarks are missing."
    test = builder.open().read(["test"])
    assert test.views.tolist() == ["", "-90", "15"]
    assert test.poses.tolist() == ["081 neutral", "110 smile", "050 neutral"]
    for image in test.images:
        assert_is_flag(image)
        assert image[2, 2].tolist() == [0, 0, 0]

    last.write_text("68\n" + "1 2\n" * 68)
    with pytest.raises(UserError, match="is not a landmark file"):
        data.prepared("multipie", tmp_path)
    with pytest.raises(UserError, match="No landmarks"):
        data.prepared("multipie", tmp_path / "data")
    with pytest.raises(UserError, match="no download: get Multi-PIE under its licence"):
        data.prepared("multipie")


def write_video(path, frames):
    """Frame n, counted from 1, is the flag with a top left quarter of 20 n."""
    with av.open(str(path), "w") as video:
        stream = video.add_stream("mpeg4", rate=25, width=160, height=120, bit_rate=10**7)
        for number in range(1, frames + 1):
            picture = grey_flag(120, 160)
            picture[:60, :80] = 20 * number
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="gray")))
        video.mux(stream.encode())


def test_kth(tmp_path):
    for video in ("person01_jogging_d1", "person01_boxing_d1", "person21_walking_d4"):
        write_video(tmp_path / f"{video}_uncomp.avi", 10)
    (tmp_path / "person02_running_d1_uncomp.avi").write_bytes(b"no video")
    with pytest.raises(UserError, match=r"00sequences\.txt is not under"):
        data.prepared("kth", tmp_path)
    (tmp_path / "00sequences.txt").write_bytes(
        b"Training:   person11, 12\r\n\r\nperson01_boxing_d1\t\tframes\t1-5\r\n"
        b"person01_jogging_d1 \tframes\t1-4, 4-6\r\nperson02_running_d1\tframes\t1-2\r\n"
        b"person13_walking_d3\t*missing*\r\nperson21_walking_d4\t\tframes\t9-12, 1-3\r\n"
    )
    builder = data.prepared("kth", tmp_path)
    assert class_counts(builder) == {"train": 2, "test": 2}
    assert builder.notes == [
        "297 of the 300 walking, jogging and running videos of KTH are missing.",
        "person02_running_d1_uncomp.avi: 2 of the frames 1-2 do not decode.",
        "person21_walking_d4_uncomp.avi: 2 of the frames 9-12 do not decode.",
    ]
    test = builder.open().read(["test"])
    assert test.class_sizes.tolist() == [2, 3]
    assert np.round(test.images[:, 20, 16, 0] / 20).tolist() == [9, 10, 1, 2, 3]
    np.testing.assert_allclose(test.images[0, [20, 44], [48, 16], 0], [240, 100], atol=6)
    assert (test.images[:, :8] == 128).all()


def test_yaleb_passes_over_stray_files(tmp_path):
    for person in (23, 24, 30):
        stem = tmp_path / f"CroppedYale/yaleB{person}/yaleB{person}_P00"
        for ending in ("A-035E+40.pgm", "A+000E-20.pgm", "A+005E+10.pgm.bad", "_Ambient.pgm"):
            save(grey_flag(192, 168), stem.with_name(stem.name + ending), "PPM")
        stem.with_name("WS_FTP.LOG").touch()
    builder = data.prepared("yaleb", tmp_path)
    assert class_counts(builder) == {"train": 1, "validation": 1, "test": 1}
    test = builder.open().read(["test"])
    assert test.views.tolist() == ["0", "-35"]
    assert_is_flag(test.images[0])
    assert (test.images[:, :, :4] == 128).all()


def test_eth80_passes_over_masks(tmp_path):
    for name in ("car5", "car7", "car14", "cow8"):
        save(flag(128, 128), tmp_path / f"top/{name}/{name}-066-027.png")
        save(grey_flag(128, 128), tmp_path / f"top/{name}/maps/{name}-066-027-map.png")
    builder = data.prepared("eth80", tmp_path)
    assert class_counts(builder) == {"train": 1, "validation": 1, "test": 2}
    test = builder.open().read(["test"])
    assert test.views.tolist() == ["066-027"] * 2
    assert_is_flag(test.images[0])
