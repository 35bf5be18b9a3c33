"""Makes a new subject out of each group, by one random change to all its pictures."""

import math

import keras
import tensorflow as tf

# At a strength of 1.
MOST_LOG_ZOOM = 0.07
MOST_SHIFT, MOST_BEND = 0.018, 0.014  # Of a side.
MOST_LOG_GAIN, MOST_COLOUR_MIX = 0.2, 0.3
CHANGED_SHARE = 0.8


def changed(groups: tf.Tensor, seed: keras.random.SeedGenerator, strength: float) -> tf.Tensor:
    """Stretches, bends and recolours float pixels from 0 to 255, `[groups, members, H, W, C]`."""
    if not strength:
        return groups
    count, (members, height, width, channels) = tf.shape(groups)[0], groups.shape[1:]

    def draws(*shape: int) -> tf.Tensor:
        return keras.random.uniform((count, *shape), -1.0, 1.0, "float32", seed)

    chosen = tf.cast(tf.abs(draws(1, 1)) < CHANGED_SHARE, tf.float32)
    rows, columns = (_resampling(side, strength * chosen * draws(4, 1)) for side in (height, width))
    # Stronger colours would be clipped.
    amount = min(strength, 1.0) * chosen
    mix = amount * draws(channels, channels) * MOST_COLOUR_MIX
    # Columns that sum to 1 keep grey grey.
    mix += tf.eye(channels) - tf.reduce_mean(mix, axis=1, keepdims=True)
    mix *= tf.exp(amount * draws(1, 1) * MOST_LOG_GAIN)
    planes = tf.transpose(groups, [0, 4, 1, 2, 3])
    planes = tf.matmul(mix, tf.reshape(planes, [count, channels, -1]), transpose_a=True)
    planes = tf.reshape(planes, [count, -1, width]) @ columns
    planes = tf.matmul(rows[:, None], tf.reshape(planes, [count, -1, height, width]), True)
    planes = tf.reshape(planes, [-1, channels, members, height, width])
    return tf.clip_by_value(tf.transpose(planes, [0, 2, 3, 4, 1]), 0.0, 255.0)


def _resampling(side: int, draws: tf.Tensor) -> tf.Tensor:
    """`[groups, old, new]`, by the Catmull-Rom cubic: a linear filter would teach blur."""
    zoom, shift, sway, bulge = tf.unstack(draws, axis=1)
    places = (tf.range(side, dtype=tf.float32) + 0.5) / side - 0.5
    bend = sway * tf.cos(math.pi * places) + bulge * tf.sin(2 * math.pi * places)
    places = places * tf.exp(zoom * MOST_LOG_ZOOM) + shift * MOST_SHIFT + bend * MOST_BEND
    sources = tf.clip_by_value((places + 0.5) * side - 0.5, 0.0, side - 1.0)
    far = tf.minimum(tf.abs(tf.range(side, dtype=tf.float32)[:, None] - sources[:, None]), 2.0)
    cubic = tf.where(far < 1, (1.5 * far - 2.5) * far**2 + 1, -0.5 * (far - 1) * (far - 2) ** 2)
    return cubic / tf.reduce_sum(cubic, axis=1, keepdims=True)
