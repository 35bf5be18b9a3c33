"""What `encoder_bytes` makes of a file, against what `launch.embed` does."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from gvae_tf.serving.picture_bytes import decode_pictures
from gvae_tf.serving.sample_requests import sample_request
from gvae_tf.use.inputs import Inputs
from tests.own import colours
from tests.own.files import encoded, exif, picture, png, save, with_alpha
from tests.serving import c_loader
from tests.serving.test_saved_model import OLD_RUNTIMES

CLEAN = picture(size=(96, 64))
GREY = CLEAN.convert("L")
DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
P3 = colours.profile(colours.P3)
SHAPE = (20, 24, 3)


@pytest.fixture(scope="module")
def decode():
    spec = [tf.TensorSpec((None,), tf.string)]
    return tf.function(lambda f: decode_pictures(f, SHAPE), input_signature=spec, autograph=False)


def assert_as_embedded(decode, folder, files, error=0, shape=SHAPE):
    paths = [folder / str(number) for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    for (name, _, embedded), ours in zip(Inputs(paths, shape), decode(files), strict=True):
        np.testing.assert_allclose(np.int32(ours), embedded, atol=error, rtol=0, err_msg=name)


def test_the_saved_model_gets_the_pixels_that_embed_gets(decode, tmp_path):
    noisy = Image.fromarray(np.random.default_rng(0).integers(256, size=(51, 70, 3), dtype="u1"))
    files = [
        *(
            save(tmp_path / f"{turn}.{ending}", noisy, exif=exif(turn, endian))
            for turn in range(10)
            for endian, ending in (("<>"[turn % 2], "jpg"), ("><"[turn % 2], "png"))
        ),
        save(tmp_path / "progressive.jpg", noisy, progressive=True, subsampling=0),
        save(tmp_path / "grey.jpg", GREY),
        save(tmp_path / "deep.png", DEEP),
        save(tmp_path / "alpha.png", with_alpha(noisy)),
        save(tmp_path / "grey_alpha.png", with_alpha(GREY)),
        save(tmp_path / "palette.png", noisy.quantize(), transparency=3),
        save(tmp_path / "few_colours.png", noisy.quantize(4)),
        save(tmp_path / "few_clear.png", noisy.quantize(4), transparency=1),
        save(tmp_path / "clear_grey.png", GREY, transparency=GREY.getpixel((9, 9))),
        save(tmp_path / "clear_colour.png", CLEAN, transparency=CLEAN.getpixel((9, 9))),
        save(tmp_path / "clear_bits.png", GREY.convert("1"), transparency=0),
        save(tmp_path / "clear_deep.png", DEEP, transparency=DEEP.getpixel((9, 9))),
        save(tmp_path / "bits.png", GREY.convert("1")),
        save(tmp_path / "fitting.png", ImageOps.fit(noisy, (24, 20))),
        save(tmp_path / "tiny.png", noisy.resize((3, 1))),
    ]
    assert_as_embedded(decode, tmp_path, [path.read_bytes() for path in files])


def test_a_grey_model_gets_the_luma(tmp_path):
    shape = (20, 24, 1)
    decode = tf.function(lambda files: decode_pictures(tf.constant(files), shape), autograph=False)
    assert_as_embedded(decode, tmp_path, [encoded(CLEAN, "JPEG")], shape=shape)


def test_16_bits_have_the_depth_that_embed_finds(decode, tmp_path):
    random = np.random.default_rng(0)
    files = [
        png(random.integers(2**bits, size=(20, 24, channels)), **chunks)
        for bits in (7, 9, 12, 14, 16)
        for channels in (1, 2, 3, 4)
        for chunks in ({}, {"sBIT": b"\x0c" * channels})
    ]
    dark = random.integers(30, size=(20, 24, 3))
    files += [png(dark * 257), png(np.dstack([dark, 2000 * dark[..., 0]]))]
    files.append(png(dark, tRNS=dark[0, 0].astype(">u2").tobytes()))
    assert_as_embedded(decode, tmp_path, files)


def test_colour_profiles_are_applied_as_embed_does(decode, tmp_path):
    noisy = Image.fromarray(np.random.default_rng(0).integers(256, size=SHAPE, dtype="u1"))
    curves = [
        colours.SRGB_FORMULA,
        colours.SRGB_TABLE,
        colours.GAMMA_2_2,
        colours.points(),
        colours.points(0, 9000, 65535),
        colours.formula(0, 1.8),
        colours.formula(1, 2.2, 1.1, -0.1),
        colours.formula(2, 2.2, 1.05, -0.1, 0.1),
        colours.formula(4, 2.4, 0.9, 0.05, 0.08, 0.04, 0.06, 0.05),
    ]
    files = [
        encoded(image, kind, icc_profile=colours.profile(primaries, curve))
        for curve in curves
        for image, kind, primaries in (
            (noisy, "JPEG", colours.P3),
            (with_alpha(noisy), "PNG", colours.ADOBE),
            (noisy.convert("L"), "JPEG", None),
        )
    ]
    # A phone's: a profile over two segments, a turn, XMP, and a gain map after the picture.
    phone = {"exif": exif(6), "xmp": b'<a tiff:Orientation="6"/>', "append_images": [GREY]}
    long = colours.profile(colours.P3, cprt=bytes(70_000))
    files.append(encoded(CLEAN, "MPO", icc_profile=long, save_all=True, **phone))
    assert_as_embedded(decode, tmp_path, files, error=1)
    srgb = colours.profile(colours.SRGB, colours.SRGB_TABLE)
    unchanged = [encoded(noisy, "JPEG", icc_profile=srgb), encoded(GREY, "JPEG", icc_profile=P3)]
    assert_as_embedded(decode, tmp_path, unchanged)


def test_the_saved_model_refuses_what_it_would_read_otherwise(decode):
    def tagged(profile):
        return encoded(CLEAN, "JPEG", icc_profile=profile)

    for file, message in (
        (encoded(CLEAN, "WEBP"), "neither a JPEG nor a PNG"),
        (b"", "neither a JPEG nor a PNG"),
        (encoded(CLEAN.convert("CMYK"), "JPEG"), "CMYK"),
        (encoded(CLEAN, "JPEG", xmp=b'<a tiff:Orientation="6"/>'), "other than EXIF"),
        (encoded(CLEAN, "JPEG")[:30], "damaged"),
        (encoded(GREY, "JPEG")[:-99] + bytes(999), "Invalid JPEG data"),
        (png(np.zeros((1, 1, 1)), size=(13000, 13000)), "150,000,000 pixels"),
        (png(np.zeros((1, 1, 3)), cICP=b"\x09\x10\0\1"), "colours in an unusual way"),
        (encoded(CLEAN, "PNG", save_all=True, append_images=[picture(1, CLEAN.size)]), "animated"),
        (tagged(colours.profile(colours.P3, A2B0=bytes(99))), "look-up tables"),
        (tagged(colours.profile(colours.P3, colours.points(0, 0))), "profile that is damaged"),
        (tagged(P3[:-9]), "profile that is damaged"),
        (tagged(P3).replace(b"PROFILE\0\1\1", b"PROFILE\0\1\2"), "colours in an unusual way"),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            decode([file])


@pytest.mark.parametrize("runtime", OLD_RUNTIMES)
def test_an_old_runtime_applies_profiles_and_depths(decode, tmp_path, runtime):
    files = sample_request([tf.TensorSpec((None,), tf.string, "f")], rows=3)["f"].tolist()
    tf.saved_model.save(tf.Module(), str(tmp_path / "model"), decode.get_concrete_function())
    feeds = {"serving_default_f:0": (c_loader.STRING, (3,), files)}
    (jobs := tmp_path / "jobs").write_bytes(pickle.dumps([(feeds, ["StatefulPartitionedCall:0"])]))
    arguments = c_loader.__file__, Path(runtime, "libtensorflow_cc.so.2"), tmp_path / "model", jobs
    subprocess.run([sys.executable, "-I", "-S", *arguments], check=True)
    [[(_, shape, data)]] = pickle.loads(jobs.read_bytes())
    assert_as_embedded(lambda _: np.frombuffer(data, np.uint8).reshape(shape), tmp_path, files, 1)
