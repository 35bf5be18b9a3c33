"""Fails a request from inside the graph."""

from collections.abc import Mapping, Sequence

import tensorflow as tf


def only_if(
    holds: tf.Tensor, message: list[str | tf.Tensor], inputs: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    with tf.control_dependencies([tf.debugging.Assert(holds, message, summarize=8)]):
        return list(map(tf.identity, inputs))


def refusing(picture: tf.Tensor, faults: Mapping[str, tf.Tensor]) -> tf.Tensor:
    """`picture`, unless it has one of the `faults`. Each is the end of a sentence about it."""
    found = tf.stack(list(faults.values()))
    first = tf.gather(list(faults), tf.argmax(tf.cast(found, tf.int32)))
    return only_if(~tf.reduce_any(found), ["The picture " + first], [picture])[0]
