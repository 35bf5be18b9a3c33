"""Turns a JPEG or PNG file into the pixels that `launch.embed` gets from it, or refuses it."""

import tensorflow as tf

from gvae_tf.data.own.stored_picture import MIRRORED, MOST_PIXELS, UPSIDE_DOWN
from gvae_tf.data.pixel_values import WIDENING
from gvae_tf.data.resize import fit, over_grey, to_grey
from gvae_tf.networks.grids import ImageShape
from gvae_tf.serving.headers import Header, jpeg_header, orientation, png_header
from gvae_tf.serving.profiles import apply_profile
from gvae_tf.serving.refusal import refusing

JPEG, PNG = b"\xff\xd8\xff", b"\x89PN"


def decode_pictures(files: tf.Tensor, image_shape: ImageShape) -> tf.Tensor:
    """uint8 `[B, H, W, C]` from strings `[B]`."""
    height, width, channels = image_shape
    images = tf.map_fn(
        lambda file: fit(_upright_rgb(file), height, width),
        files,
        fn_output_signature=tf.TensorSpec((height, width, 3), tf.uint8),
        # Each holds a whole decoded picture.
        parallel_iterations=2,
    )
    return images if channels == 3 else tf.cast(to_grey(tf.cast(images, tf.int32)), tf.uint8)


def encode_pictures(images: tf.Tensor) -> tf.Tensor:
    """PNG files `[B]`, one by one, since older runtimes encode no batch."""
    return tf.map_fn(tf.io.encode_png, images, fn_output_signature=tf.string)


# The same for every model, so it is traced once.
@tf.function(input_signature=[tf.TensorSpec((), tf.string)], autograph=False)
def _upright_rgb(file: tf.Tensor) -> tf.Tensor:
    start = tf.strings.substr(file, 0, 3)
    header = tf.cond(start == JPEG, lambda: jpeg_header(file), lambda: png_header(file))
    turn = orientation(header.exif)
    faults = {
        "is neither a JPEG nor a PNG": (start != JPEG) & (start != PNG),
        f"is damaged, or has over {MOST_PIXELS:,} pixels": (header.pixels < 1)
        | (header.pixels > MOST_PIXELS),
        "is CMYK: convert it to RGB": header.is_cmyk,
        "is animated: send each frame on its own": header.is_animated,
        "states its colours in an unusual way: convert it to sRGB": header.has_other_colours,
        "may be turned by metadata other than EXIF's usual tag: save it upright": (turn < 0)
        | ((turn == 0) & _has_other_turn(file)),
    }
    file = refusing(file, faults)
    pixels = tf.cond(
        start == JPEG,
        lambda: tf.io.decode_jpeg(file, 3, dct_method="INTEGER_ACCURATE"),
        lambda: _decoded_png(file, header),
    )
    rgb = apply_profile(pixels[..., :3], header.profile, header.is_grey)

    def over_background() -> tf.Tensor:
        rgba = tf.concat([rgb, pixels[..., 3:]], axis=-1)
        return tf.cast(over_grey(tf.cast(rgba, tf.int32)), tf.uint8)

    image = tf.cond(header.has_alpha, over_background, lambda: rgb)
    image = tf.cond(turn > 4, lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
    flips = tf.reduce_any(turn == [UPSIDE_DOWN, MIRRORED], axis=1)
    return tf.ensure_shape(tf.reverse(image, tf.where(flips)[:, 0]), [None, None, 3])


def _decoded_png(file: tf.Tensor, header: Header) -> tf.Tensor:
    """RGB, or RGBA. The alpha that TensorFlow makes up where there is none is not always opaque."""

    def deep() -> tf.Tensor:
        values = tf.cast(tf.io.decode_png(file, 4, tf.uint16), tf.int32)
        bits = _depth(values[..., :3], tf.cast(header.deep_bits, tf.int32))
        alpha_bits = tf.maximum(bits, _depth(values[..., 3:], tf.constant(-1)))
        shifts = tf.stack([bits, bits, bits, alpha_bits]) - 8
        return tf.cast(tf.bitwise.right_shift(values, shifts), tf.uint8)

    def shallow() -> tf.Tensor:
        return tf.cond(
            header.has_alpha, lambda: tf.io.decode_png(file, 4), lambda: tf.io.decode_png(file, 3)
        )

    return tf.cond(header.deep_bits != 0, deep, shallow)


def _depth(values: tf.Tensor, declared: tf.Tensor) -> tf.Tensor:
    """`pixel_values.depth`. `declared` is negative if the file declares none."""
    highest = tf.reduce_max(values)
    bits = 8 + 2 * tf.reduce_sum(tf.cast(highest >= [2**8, 2**10, 2**12, 2**14], tf.int32))
    is_widened = (bits > 8) & tf.reduce_all(values % WIDENING == 0)
    stated = tf.where(highest < 2 ** tf.abs(declared), declared, 16)
    return tf.where(declared > 0, stated, tf.where(is_widened, 16, bits))


def _has_other_turn(file: tf.Tensor) -> tf.Tensor:
    """Pillow also heeds XMP, which a PNG may compress, and EXIF in a PNG's text."""

    def count(*words: str) -> tf.Tensor:
        pieces = (tf.raw_ops.StringSplitV2(input=[file], sep=word).values for word in words)
        return tf.add_n([tf.size(piece) for piece in pieces]) - len(words)

    upright = count('tiff:Orientation="1', "tiff:Orientation>1")
    stated = count('tiff:Orientation="', "<tiff:Orientation>", "Raw profile type exif", "tEXtexif")
    return stated + count("XML:com.adobe.xmp\0\1", "zTXtXML:com.adobe.xmp") > upright
