import logging
import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

from gvae_tf.data.own.media import MediaReader
from gvae_tf.data.own.picture_file import is_picture, read_picture
from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.errors import UserError
from tests.own import colours
from tests.own.files import encoded, exif, picture, png, save, with_alpha

CLEAN = picture(size=(96, 64))
GREY = CLEAN.convert("L")
DEEP = Image.fromarray(np.asarray(GREY).astype(np.uint16) * 257)
RGB, LUMA = np.asarray(CLEAN), np.asarray(GREY)
PAGES = [picture(seed, (32, 16)) for seed in range(5)]


@pytest.fixture
def read(tmp_path):
    def read(file):
        (tmp_path / "file").write_bytes(file)
        return read_picture(str(tmp_path / "file"))

    return read


def over_grey(image):
    return Image.alpha_composite(
        Image.new("RGBA", image.size, (128, 128, 128)), image.convert("RGBA")
    ).convert("RGB")


def assert_shows(pixels, truth, error=0):
    truth = Image.fromarray(np.asarray(truth)).convert("RGB")
    np.testing.assert_allclose(np.int32(pixels), np.int32(truth), atol=error, rtol=0)


@pytest.mark.parametrize(
    ("name", "image", "options", "truth", "error"),
    [
        ("a.JPG", CLEAN, {"quality": 95}, CLEAN, 2),
        ("a.png", CLEAN, {"format": "JPEG", "quality": 95, "progressive": True}, CLEAN, 2),
        ("no_ending", CLEAN, {"format": "PNG"}, CLEAN, 0),
        ("a.webp", CLEAN, {"lossless": True}, CLEAN, 0),
        ("a.heic", CLEAN, {"quality": 95}, CLEAN, 2),
        ("a.avif", CLEAN, {"quality": 95, "speed": 10}, CLEAN, 2),
        ("a.bmp", CLEAN, {}, CLEAN, 0),
        ("a.tiff", CLEAN, {"compression": "tiff_lzw"}, CLEAN, 0),
        ("jpeg.tif", CLEAN.convert("YCbCr"), {"compression": "jpeg", "quality": 95}, CLEAN, 2),
        ("ycbcr.tif", CLEAN.convert("YCbCr"), {}, CLEAN, 1),
        (
            "turned_ycbcr.tif",
            CLEAN.rotate(90, expand=True).convert("YCbCr"),
            {"exif": exif(6)},
            CLEAN,
            1,
        ),
        ("lab.tif", CLEAN.convert("LAB"), {}, CLEAN, 1.5),
        ("fax.tif", GREY.convert("1"), {"compression": "group4"}, GREY.convert("1"), 0),
        ("palette.tif", CLEAN.quantize(), {}, CLEAN.quantize(), 0),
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
            (
                name,
                CLEAN.rotate(90, expand=True),
                {"exif": exif(6).tobytes(), "quality": 95},
                CLEAN,
                3,
            )
            for name in ("turned.jpg", "turned.png", "turned.webp", "turned.tif", "turned.heic")
        ),
    ],
)
def test_a_picture_is_the_same_however_it_was_saved(tmp_path, name, image, options, truth, error):
    pixels = read_picture(str(save(tmp_path / name, image, **options)))
    assert np.abs(pixels - np.float32(truth.convert("RGB"))).mean() <= error


def test_transparency_lies_over_mid_grey(tmp_path):
    image = with_alpha(CLEAN)
    assert_shows(read_picture(str(save(tmp_path / "a.png", image))), over_grey(image), 1)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("image", [GREY, CLEAN, with_alpha(GREY), with_alpha(CLEAN)])
def test_fewer_bits_in_16_keep_their_levels(tmp_path, read, image, bits):
    values = np.atleast_3d(image).astype(np.uint16) << (bits - 8)
    values |= np.random.default_rng(0).integers(2 ** (bits - 8), size=values.shape, dtype="u2")
    channels, truth = values.shape[2], over_grey(image)
    options = {"extrasamples": ["unassalpha"]} if channels in (2, 4) else {}
    kind = "rgb" if channels > 2 else "minisblack"
    tifffile.imwrite(tmp_path / "a.tif", values.squeeze(), photometric=kind, **options)
    found = [as_rgb(values, "it"), read(png(values)), read_picture(str(tmp_path / "a.tif"))]
    if options:
        values[..., -1] = np.asarray(image)[..., -1] * np.uint16(257)
        found.append(read(png(values)))
    else:
        for white in {65535, max(2**bits - 1, 256)}:
            header = b"P%d 96 64 %d\n" % (5 + channels // 3, white)
            found.append(read(header + values.astype(">u2").tobytes()))
    for pixels in found:
        assert_shows(pixels, truth, 1)
    assert_shows(found[1], found[0])
    assert_shows(found[2], found[0])


def test_a_dark_picture_stays_dark_if_its_depth_is_known(tmp_path, read):
    dark = (LUMA // 8).astype(np.uint16)[..., None]
    for file in (
        png(dark * 257),
        png(dark << 8, sBIT=b"\x08"),
        png(dark << 4, sBIT=b"\x0c"),
        b"P5 96 64 4080\n" + (dark << 4).astype(">u2").tobytes(),
    ):
        assert_shows(read(file), LUMA // 8)
    for options in ({"bitspersample": 12}, {"extratags": [(281, "H", 1, 4095)]}):
        tifffile.imwrite(tmp_path / "a.tif", dark[..., 0] << 4, **options)
        assert_shows(read_picture(str(tmp_path / "a.tif")), LUMA // 8)


@pytest.mark.parametrize(
    ("values", "options", "truth"),
    [
        (255 - LUMA, {"photometric": "miniswhite"}, LUMA),
        (65535 - np.asarray(DEEP), {"photometric": "miniswhite"}, LUMA),
        (LUMA < 99, {"photometric": "miniswhite"}, LUMA >= 99),
        (LUMA >> 4, {"bitspersample": 4}, (LUMA >> 4) * 17),
        (np.uint16(RGB) << 4, {"byteorder": ">", "bigtiff": True}, RGB),
        (RGB.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
        (np.uint16(RGB) << 8, {"tile": (16, 16), "compression": "zstd", "predictor": True}, RGB),
        (np.int16(LUMA) << 4, {}, LUMA),
        (np.int16(LUMA) << 7, {}, LUMA),
        (np.int16((np.int32(LUMA) << 8) - 32768), {}, LUMA),
        (np.int32(LUMA), {}, LUMA),
        (np.uint32(LUMA) << 24, {}, LUMA),
        (RGB / 255, {"photometric": "rgb"}, RGB),
        (np.dstack([RGB, 0 * LUMA]), {"extrasamples": ["unspecified"]}, RGB),
        *(
            (np.asarray(CLEAN.transpose(way)), {"extratags": [(274, "H", 1, turn)]}, RGB)
            for turn, way in zip(range(2, 9), (0, 3, 1, 5, 2, 6, 4), strict=True)
        ),
    ],
)
def test_tiffs_conventions(tmp_path, values, options, truth):
    tifffile.imwrite(tmp_path / "a.tif", values, **options)
    assert_shows(read_picture(str(tmp_path / "a.tif")), truth)


def test_premultiplied_alpha(tmp_path):
    image = with_alpha(CLEAN)
    values = np.asarray(image.convert("RGBa"))
    tifffile.imwrite(tmp_path / "a.tif", values, extrasamples=["assocalpha"])
    assert_shows(read_picture(str(tmp_path / "a.tif")), over_grey(image), 2)


@pytest.mark.parametrize("ending", ["tif", "gif", "webp", "png"])
def test_pages_and_animations_are_frames(tmp_path, ending):
    options = {"save_all": True, "append_images": PAGES[1:], "lossless": True}
    path = save(tmp_path / f"a.{ending}", PAGES[0], **options)
    reader = MediaReader([str(path)], (16, 32), frame_step=2)
    _, numbers, frames = zip(*reader, strict=True)
    assert (numbers, reader.unreadable) == ((0, 2, 4), [])
    assert np.abs(np.float32(frames) - PAGES[::2]).mean() <= 3 * (ending == "gif")
    whole = path.read_bytes()
    for fifths in range(1, 5):
        path.write_bytes(whole[: len(whole) * fifths // 5])
        list(reader := MediaReader([str(path)], (16, 32), frame_step=9))
        assert reader.unreadable == [str(path)]


def test_thumbnails_and_depth_maps_are_no_frames(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(RGB[::8, ::8], subfiletype=1)
        tiff.write(RGB)
    for name, kind in (("a.jpg", "MPO"), ("a.heic", "HEIF")):
        save(tmp_path / name, CLEAN, format=kind, save_all=True, append_images=[GREY], quality=95)
    _, numbers, found = zip(*MediaReader(list(map(str, tmp_path.iterdir())), (64, 96)), strict=True)
    assert numbers == (None,) * 3
    assert np.abs(np.float32(found) - RGB).mean() < 2


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP"])
def test_colour_profiles_are_applied(read, kind):
    def shown(values, profile, mode=None):
        return read(
            encoded(Image.fromarray(values, mode), kind, icc_profile=profile, lossless=True)
        )

    # Near 0, a level of a wider space is several of sRGB's.
    rgb = 64 + RGB // 2
    adobe = np.uint8(np.round(255 * (colours.light(rgb) @ colours.TO_ADOBE.T) ** (1 / 2.2)))
    assert_shows(shown(colours.in_p3(rgb), colours.profile(colours.P3)), rgb, 2)
    assert_shows(shown(adobe, colours.profile(colours.ADOBE, colours.GAMMA_2_2)), rgb, 2)
    if kind != "WEBP":
        linear = colours.profile(curve=colours.points())
        assert_shows(shown(LUMA, linear), colours.pixels(LUMA / 255), 1)
    if kind == "TIFF":
        # A lightness of 50 is 18.4 % of white's light.
        inks = np.full((2, 2, 4), [200, 0, 0, 127], np.uint8)
        assert_shows(shown(inks, colours.grey_inks(), "CMYK"), np.full((2, 2), 119, "u1"), 2)


def test_colours_stated_by_their_codes(read):
    red = np.full((16, 16, 3), [200, 70, 60], np.uint8)
    p3 = Image.fromarray(colours.in_p3(red))
    avif = encoded(p3, "AVIF", quality=100, speed=10).replace(b"nclx\0\1", b"nclx\0\x0c")
    heic = encoded(p3, "HEIF", quality=100, color_primaries=12, transfer_characteristics=13)
    for file in (avif, heic, png(np.uint16(p3) * 257, cICP=b"\x0c\x0d\0\1")):
        assert_shows(read(file), red, 3)


def test_srgb_and_broken_metadata_leave_the_pixels_alone(read):
    p3 = colours.profile(colours.P3)
    for profile in (
        colours.profile(colours.SRGB, colours.SRGB_TABLE),
        colours.profile(colours.P3, colours.points(0, 0, 0)),
        colours.profile(curve=colours.GAMMA_2_2),
        p3[:200],
        b"no profile",
    ):
        assert_shows(read(encoded(CLEAN, "PNG", icc_profile=profile)), RGB)
    inks = CLEAN.convert("CMYK")
    assert_shows(read(encoded(inks, "TIFF", icc_profile=b"no profile")), RGB)
    for chunks in ({"pHYs": b"?"}, {"iCCP": b"name\0\7?"}, {"eXIf": b"?"}, {"zTXt": b"a\0\7?"}):
        assert_shows(read(png(np.uint16(RGB), **chunks)), RGB)
    assert_shows(read(png(np.uint16(RGB), tEXt=b"a\0sound").replace(b"sound", b"wrong")), RGB)
    sound, stored = exif(6).tobytes(), CLEAN.rotate(90, expand=True)
    # The camera's name is given as the resolution, or as longer than the file.
    for entry in ((0x011A, 2, 9), (0x010F, 2, 9999)):
        tags = sound.replace(struct.pack(">HHI", 0x010F, 2, 9), struct.pack(">HHI", *entry))
        assert tags != sound
        turned = read(encoded(stored, "JPEG", exif=tags, quality=95))
        assert np.abs(turned - np.float32(RGB)).mean() < 2


@pytest.mark.parametrize("kind", ["JPEG", "AVIF", "HEIF"])
def test_zeros_in_place_of_the_end_are_damage_and_zeros_after_it_are_not(read, kind):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype="u1"))
    whole = encoded(noise, kind)
    assert_shows(read(whole + bytes(512)), read(whole))
    for lost in (50, 200, 1000):
        assert read(whole[:-lost] + bytes(lost + 512)) is None


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "BMP", "TIFF", "GIF", "AVIF", "HEIF"])
def test_damage_is_named_without_noise(tmp_path, capfd, caplog, kind):
    whole = encoded(CLEAN, kind, **({"compression": "tiff_lzw"} if kind == "TIFF" else {}))
    random, half = np.random.default_rng(0), len(whole) // 2
    files = [whole[:half], whole[:20], bytes(len(whole)), b""]
    if kind != "BMP" and kind != "WEBP":
        files.append(whole[: len(whole) // 4].ljust(len(whole), b"\0"))
    surely_lost = len(files)
    for _ in range(25):
        flipped = np.frombuffer(whole, np.uint8).copy()
        flipped[random.integers(len(whole), size=3)] = random.integers(256, size=3)
        files.append(flipped.tobytes())
    paths = [tmp_path / str(number) for number in range(len(files))]
    for path, file in zip(paths, files, strict=True):
        path.write_bytes(file)
    reader = MediaReader(list(map(str, paths)), (8, 8))
    with caplog.at_level(logging.WARNING):
        kept = {index for index, _, _ in reader}
    assert kept.isdisjoint(range(surely_lost))
    assert {str(paths[index]) for index in kept} | set(reader.unreadable) == set(map(str, paths))
    assert not caplog.records and not capfd.readouterr().err


def test_what_is_refused_and_what_is_only_unreadable(tmp_path):
    huge = png(np.zeros((1, 1, 1)), size=(13000, 13000))
    (tmp_path / "damaged.png").write_bytes(huge)
    assert not is_picture(str(tmp_path / "damaged.png"))
    (tmp_path / "huge.png").write_bytes(huge + bytes(10**6))
    with pytest.raises(UserError, match="more than 150 million pixels"):
        is_picture(str(tmp_path / "huge.png"))
    for values, message in (
        (np.float32(LUMA), "float32 pixels from"),
        (np.int16(LUMA) - 999, "black is unclear"),
    ):
        tifffile.imwrite(tmp_path / "a.tif", values)
        with pytest.raises(UserError, match=message):
            read_picture(str(tmp_path / "a.tif"))
