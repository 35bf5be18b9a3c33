"""Refuses a request of the wrong shape inside the graph, since a server feeds whatever it gets."""

from collections.abc import Callable, Sequence

import tensorflow as tf

from gvae_tf.serving.refusal import only_if

# The axes that may have any size, which all the inputs of a signature share.
FREE_AXES = ("B", "K")

Check = Callable[[Sequence[tf.Tensor], Sequence[tf.TensorSpec]], list[tf.Tensor]]


def checked(inputs: Sequence[tf.Tensor], specs: Sequence[tf.TensorSpec]) -> list[tf.Tensor]:
    """`inputs`, once they have proved to be of the shapes in `specs`, and any mask to leave each
    group a member."""
    # tf.shape would give the declared sizes, as constants.
    shapes = [tf.raw_ops.Shape(input=_of_any_shape(values)) for values in inputs]
    free = tf.pad(shapes[0], [[0, len(FREE_AXES)]])
    fitting, expected = [], []
    for shape, spec in zip(shapes, specs, strict=True):
        fixed = [size for size in spec.shape if size is not None]
        axes = FREE_AXES[: spec.shape.rank - len(fixed)]
        wanted = tf.concat([free[: len(axes)], [*fixed, -1]], 0)
        # The -1 marks the end, so that the rank is compared too.
        received = tf.pad(shape, [[0, spec.shape.rank + 1]], constant_values=-1)
        fitting.append(tf.reduce_all(received[: spec.shape.rank + 1] == wanted))
        expected.append(f"{spec.name} [{', '.join(map(str, [*axes, *fixed]))}]")
    message = f"Expected the shape of {' and '.join(expected)}. Received:"
    inputs = only_if(tf.reduce_all(fitting), [message, *shapes], inputs)
    for mask in [values for values in inputs if values.dtype == tf.bool]:
        message = "Expected a member in each group. Received: a row of mask that is all false"
        inputs = only_if(tf.reduce_all(tf.reduce_any(mask, axis=1)), [message], inputs)
    return inputs


def checked_by_joining(
    inputs: Sequence[tf.Tensor], specs: Sequence[tf.TensorSpec]
) -> list[tf.Tensor]:
    """For LiteRT, which has no assertion, but cannot join tensors whose other axes differ."""
    joined = [_joined_to_a_row(values, spec) for values, spec in zip(inputs, specs, strict=True)]
    for axis in range(len(FREE_AXES)):
        sharing = [at for at, spec in enumerate(specs) if spec.shape[axis] is None]
        if len(sharing) > 1:
            places = tf.reduce_min(
                tf.stack([tf.range(tf.shape(joined[at])[axis]) for at in sharing]), 0
            )
            for at in sharing:
                joined[at] = tf.gather(joined[at], places, axis=axis)
    return joined


def _joined_to_a_row(values: tf.Tensor, spec: tf.TensorSpec) -> tf.Tensor:
    sizes = [size or tf.shape(values)[axis] for axis, size in enumerate(spec.shape)]
    return tf.concat([values, tf.zeros([1, *sizes[1:]], spec.dtype)], 0)[:-1]


def _of_any_shape(values: tf.Tensor) -> tf.Tensor:
    return tf.raw_ops.PlaceholderWithDefault(input=values, shape=tf.TensorShape(None))
