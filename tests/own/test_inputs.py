"""The forms in which pictures may be given from Python."""

import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageOps

from gvae_tf.data.own.examples import as_example, example_shape
from gvae_tf.errors import UserError
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.inputs import Inputs
from tests.own import colours
from tests.own.files import encoded, exif, picture, png, save, with_alpha

CLEAN = picture()
RGB = np.asarray(CLEAN)
SHAPE = RGB.shape
TURNED = CLEAN.rotate(90, expand=True)


def pixels(source, shape=SHAPE):
    return np.stack([values for _, _, values in Inputs(source, shape)])


@pytest.mark.parametrize(
    "file",
    [
        encoded(CLEAN.quantize(), "PNG", transparency=3),
        encoded(CLEAN.quantize(), "GIF"),
        encoded(CLEAN.convert("CMYK"), "JPEG"),
        encoded(CLEAN.convert("1"), "BMP"),
        encoded(with_alpha(CLEAN), "WEBP"),
        encoded(CLEAN, "JPEG", icc_profile=colours.profile(colours.P3)),
        *(encoded(TURNED, kind, exif=exif(6)) for kind in ("JPEG", "PNG", "TIFF")),
        encoded(TURNED.convert("L"), "TIFF", exif=exif(6)),
        png(np.uint16(RGB) << 2),
        png(np.uint16(RGB[..., :1]) << 1, sBIT=b"\x0c"),
    ],
    ids=lambda file: str(file[:4]),
)
def test_a_pillow_image_gives_the_pixels_of_its_file(tmp_path, file):
    (path := tmp_path / "a").write_bytes(file)
    with Image.open(path) as fresh, Image.open(path) as loaded:
        loaded.load()
        for image in (fresh, loaded, Image.open(io.BytesIO(file))):
            np.testing.assert_array_equal(pixels(image), pixels(path))
            np.testing.assert_array_equal(as_example(image, SHAPE, "it"), pixels(path)[0])


def test_a_pillow_image_counts_as_it_is_now(tmp_path):
    with Image.open(save(tmp_path / "a.png", TURNED, exif=exif(6))) as image:
        assert example_shape(image, None) == SHAPE
        np.testing.assert_array_equal(pixels(ImageOps.exif_transpose(image)), [RGB])
        image.paste((9, 9, 9), (0, 0, *image.size))
        assert (pixels(image) == 9).all()
    with Image.open(
        save(tmp_path / "a.tif", picture(1), save_all=True, append_images=[picture()])
    ) as image:
        image.seek(1)
        np.testing.assert_array_equal(pixels(image), [RGB])


def test_other_forms_give_the_same_pixels(tmp_path):
    path, first = save(tmp_path / "a.png", CLEAN), RGB.transpose(2, 0, 1)
    for source in (
        [path, CLEAN],
        [RGB, str(path)],
        (path for _ in range(2)),
        np.array([str(path)] * 2),
        iter([RGB, RGB]),
        tf.data.Dataset.from_tensor_slices([RGB] * 2),
    ):
        inputs = Inputs(source, SHAPE)
        assert inputs.count() == 2
        np.testing.assert_array_equal([values for _, _, values in inputs], [RGB] * 2)
    assert Inputs(tmp_path.glob("*.png"), SHAPE).paths == [str(path)]
    for greys in (first[..., None], list(first)):
        np.testing.assert_array_equal(pixels(greys)[..., 0], first)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (RGB, r"give \[image\]"),
        (RGB[..., 0], r"give \[image\]"),
        (RGB.tolist(), r"give \[image\]"),
        (RGB.transpose(2, 0, 1), "channels first"),
        (tf.constant(RGB.transpose(2, 0, 1)), "channels first"),
        (RGB.transpose(2, 0, 1)[None], "channels came first"),
        (RGB.transpose(2, 0, 1)[:, None], "channels came first"),
        (None, "got None"),
        ({"a": RGB}, "type dict"),
        (b"\xff\xd8", "type bytes"),
        (7, "type int"),
        ([RGB, None], "Example 1 is None"),
        ([(RGB, "label")], "without labels"),
        ([RGB, "."], "not one readable picture"),
        ([], "no examples"),
        (Embedding([], {}, "", []), "codes already"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_slip_gives_one_clear_error(source, message):
    with pytest.raises(UserError, match=message):
        pixels(source)


def test_a_closed_pillow_image_is_refused(tmp_path):
    with Image.open(save(tmp_path / "a.jpg")) as image:
        pass
    with pytest.raises(UserError, match="closed or damaged"):
        pixels(image)
