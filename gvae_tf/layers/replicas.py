"""Lets a term on the whole batch see the rows of all replicas under `tf.distribute`."""

import tensorflow as tf


def count() -> int:
    """Of the replicas that share this call's batch."""
    context = tf.distribute.get_replica_context()
    return context.num_replicas_in_sync if context else 1


def number() -> tf.Tensor:
    return tf.distribute.get_replica_context().replica_id_in_sync_group


def gathered(rows: tf.Tensor) -> tf.Tensor:
    """The rows of all replicas, in their order. Gradients flow back to each row's replica."""
    if count() == 1:
        return rows
    # Collective operations lack the narrow types, and have no int32 on a GPU.
    wide = rows if rows.dtype.is_floating else tf.cast(rows, tf.int64)
    # The identity gives it a device, without which a worker cannot gather it.
    whole = tf.distribute.get_replica_context().all_gather(tf.identity(wide), axis=0)
    return tf.ensure_shape(tf.cast(whole, rows.dtype), [None, *rows.shape[1:]])


def positions(rows: tf.Tensor) -> tf.Tensor:
    """Where this replica's rows lie in `gathered(rows)`."""
    size = tf.shape(rows)[0]
    if count() == 1:
        return tf.range(size)
    return tf.range(size) + tf.reduce_sum(gathered(size[None])[: number()])


def rolled(rows: tf.Tensor) -> tf.Tensor:
    """For each row, the one before it in the whole batch; for the first, the last."""
    last = rows[-1:]
    if count() > 1:
        last = tf.gather(tf.roll(gathered(last), 1, axis=0), positions(last))
    return tf.concat([last, rows[:-1]], axis=0)


def row_mean(values: tf.Tensor) -> tf.Tensor:
    """0 where a short last batch leaves this replica no row."""
    return tf.reduce_sum(values) / tf.maximum(tf.cast(tf.size(values), values.dtype), 1.0)
