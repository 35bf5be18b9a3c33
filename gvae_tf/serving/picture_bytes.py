"""Turns a JPEG or PNG file into the pixels that `launch.embed` gets from it, or refuses it."""

import tensorflow as tf

from gvae_tf.data.own.picture_file import MOST_PIXELS
from gvae_tf.data.resize import fit, over_grey, to_grey
from gvae_tf.networks.shapes import ImageShape
from gvae_tf.serving.headers import jpeg_header, orientation, png_header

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


def _upright_rgb(file: tf.Tensor) -> tf.Tensor:
    start = tf.strings.substr(file, 0, 3)
    header = tf.cond(start == JPEG, lambda: jpeg_header(file), lambda: png_header(file))
    turn = orientation(header.exif)
    faults = {
        "is neither a JPEG nor a PNG": (start != JPEG) & (start != PNG),
        f"is damaged, or has over {MOST_PIXELS:,} pixels": (header.pixels < 1)
        | (header.pixels > MOST_PIXELS),
        "is CMYK: convert it to RGB": header.is_cmyk,
        "may be turned by metadata other than EXIF: save it upright": (turn == 0)
        & _has_other_turn(file),
    }
    fault = tf.gather(list(faults), tf.argmax(tf.cast(list(faults.values()), tf.int32)))
    with tf.control_dependencies(
        [tf.debugging.Assert(~tf.reduce_any(list(faults.values())), ["The picture " + fault])]
    ):
        file = tf.identity(file)
    image = tf.cond(
        start == JPEG,
        lambda: tf.io.decode_jpeg(file, 3, dct_method="INTEGER_ACCURATE"),
        lambda: _decoded_png(file, header.has_alpha),
    )
    image = tf.cond(turn > 4, lambda: tf.transpose(image, [1, 0, 2]), lambda: image)
    flips = [tf.reduce_any(turn == turns) for turns in ([3, 4, 7, 8], [2, 3, 6, 7])]
    return tf.ensure_shape(tf.reverse(image, tf.boolean_mask([0, 1], flips)), [None, None, 3])


def _decoded_png(file: tf.Tensor, has_alpha: tf.Tensor) -> tf.Tensor:
    """The alpha that TensorFlow would make up for fewer than 8 bits is not opaque."""
    return tf.cond(
        has_alpha,
        lambda: tf.cast(over_grey(tf.cast(tf.io.decode_png(file, 4), tf.int32)), tf.uint8),
        lambda: tf.io.decode_png(file, 3),
    )


def _has_other_turn(file: tf.Tensor) -> tf.Tensor:
    """Pillow also heeds XMP, and ImageMagick's text chunk."""

    def count(*words: str) -> tf.Tensor:
        return tf.add_n([tf.size(tf.strings.split([file], word).values) - 1 for word in words])

    upright = count('tiff:Orientation="1', "tiff:Orientation>1")
    stated = count('tiff:Orientation="', "<tiff:Orientation>", "Raw profile type exif")
    return stated > upright
