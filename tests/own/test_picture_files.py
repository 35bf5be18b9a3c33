import io
import struct
import zlib

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from gvae_tf.data.own.media import MediaReader
from gvae_tf.data.own.picture_file import is_picture, read_picture
from gvae_tf.errors import UserError
from gvae_tf.serving.picture_bytes import decode_pictures
from gvae_tf.use.inputs import Inputs
from tests.own.files import fading, picture, save, video

CLEAN = picture(size=(96, 64))
GREY = CLEAN.convert("L")
DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)


def exif(orientation, endian=">"):
    tags = Image.Exif()
    tags.endian = endian
    tags[0x010F], tags[0x0112] = "a camera", orientation
    return tags


def with_alpha(image):
    image = image.copy()
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    return image


def huge_png():
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", 13000, 13000, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"") + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("name", "image", "options", "truth", "error"),
    [
        ("a.JPG", CLEAN, {"quality": 95}, CLEAN, 2),
        ("a.png", CLEAN, {"format": "JPEG", "quality": 95, "progressive": True}, CLEAN, 2),
        ("no_ending", CLEAN, {"format": "PNG"}, CLEAN, 0),
        ("a.webp", CLEAN, {"lossless": True}, CLEAN, 0),
        ("a.bmp", CLEAN, {}, CLEAN, 0),
        ("a.tiff", CLEAN, {"compression": "tiff_lzw"}, CLEAN, 0),
        ("opaque.png", CLEAN.convert("RGBA"), {}, CLEAN, 0),
        ("palette.png", CLEAN.quantize(), {}, CLEAN.quantize(), 0),
        ("cmyk.jpg", CLEAN.convert("CMYK"), {"quality": 95}, CLEAN, 2),
        ("cmyk.tif", CLEAN.convert("CMYK"), {}, CLEAN, 0),
        ("a.pgm", GREY, {}, GREY, 0),
        ("deep.pgm", DEEP, {}, GREY, 0),
        ("deep.png", DEEP, {}, GREY, 0),
        ("deep.tif", DEEP, {}, GREY, 0),
        ("float.tif", Image.fromarray(np.float32(GREY) / 255), {}, GREY, 0),
        *(
            (name, CLEAN.rotate(90, expand=True), {"exif": exif(6), "quality": 95}, CLEAN, 3)
            for name in ("turned.jpg", "turned.png", "turned.webp", "turned.tif")
        ),
    ],
)
def test_a_picture_is_the_same_however_it_was_saved(tmp_path, name, image, options, truth, error):
    pixels = read_picture(str(save(tmp_path / name, image, **options)))
    assert np.abs(pixels - np.float32(truth.convert("RGB"))).mean() <= error


def test_transparency_lies_over_mid_grey(tmp_path):
    image = with_alpha(CLEAN)
    truth = Image.alpha_composite(Image.new("RGBA", image.size, (128, 128, 128)), image)
    pixels = read_picture(str(save(tmp_path / "a.png", image)))
    np.testing.assert_allclose(pixels, np.float32(truth)[..., :3], atol=1)


def test_what_is_refused_and_what_is_only_unreadable(tmp_path):
    (tmp_path / "huge.png").write_bytes(huge_png())
    with pytest.raises(UserError, match="more than 150 million pixels"):
        is_picture(str(tmp_path / "huge.png"))
    with pytest.raises(UserError, match="float32 pixels from"):
        read_picture(str(save(tmp_path / "a.tif", Image.fromarray(np.float32(GREY)))))
    whole = save(tmp_path / "a.jpg", CLEAN).read_bytes()
    (tmp_path / "a.jpg").write_bytes(whole[:-200])
    assert read_picture(str(tmp_path / "a.jpg")) is None


def test_a_phones_video_is_turned_upright(tmp_path):
    turned = np.asarray(CLEAN.rotate(90, expand=True))
    path = video(tmp_path / "a.mp4", [turned] * 2, rotation=-90)
    (_, _, frame), _ = MediaReader([str(path)], (64, 96))
    assert np.abs(frame - np.float32(CLEAN)).mean() < 6


def test_frames_are_numbered_and_a_playlist_is_no_video(tmp_path):
    path = video(tmp_path / "a.avi", fading(7))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.avi\n")
    reader = MediaReader([str(path), str(tmp_path / "list.mp4")], (16, 32), frame_step=3)
    numbers, shades = zip(*((number, frame.mean()) for _, number, frame in reader), strict=True)
    assert numbers == (0, 3, 6)
    np.testing.assert_allclose(shades, [0, 30, 60], atol=3)
    assert reader.unreadable == [str(tmp_path / "list.mp4")]


@pytest.fixture(scope="module", params=[(20, 24, 3), (20, 24, 1)])
def served(request):
    spec = [tf.TensorSpec((None,), tf.string)]
    return request.param, tf.function(
        lambda f: decode_pictures(f, request.param), input_signature=spec
    )


def test_the_saved_model_gets_the_pixels_that_embed_gets(served, tmp_path):
    shape, decode = served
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
    pixels = decode([path.read_bytes() for path in files])
    for (name, _, embedded), ours in zip(Inputs(files, shape), pixels, strict=True):
        np.testing.assert_array_equal(ours, embedded, name)


def test_the_saved_model_refuses_what_it_would_read_otherwise(served):
    def saved(image, kind, **options):
        image.save(buffer := io.BytesIO(), kind, **options)
        return buffer.getvalue()

    for file, message in (
        (saved(CLEAN, "WEBP"), "neither a JPEG nor a PNG"),
        (b"", "neither a JPEG nor a PNG"),
        (saved(CLEAN.convert("CMYK"), "JPEG"), "CMYK"),
        (saved(CLEAN, "JPEG", xmp=b'<a tiff:Orientation="6"/>'), "other than EXIF"),
        (saved(CLEAN, "JPEG")[:30], "damaged"),
        (huge_png(), "150,000,000 pixels"),
    ):
        with pytest.raises(tf.errors.InvalidArgumentError, match=message):
            served[1]([file])
