"""Fails a request from inside the graph."""

from collections.abc import Mapping

import tensorflow as tf


def refusing(picture: tf.Tensor, faults: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """`picture`, unless it has one of the `faults`. Each is the end of a sentence about it."""
    found = tf.stack(list(faults.values()))
    first = tf.gather(list(faults), tf.argmax(tf.cast(found, tf.int32)))
    check = tf.raw_ops.Assert(condition=~tf.reduce_any(found), data=["The picture " + first])
    with tf.control_dependencies([check]):
        return tf.identity(picture)
