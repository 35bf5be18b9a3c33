"""What the layers ask of their inputs, in errors that say what was expected and received."""

import tensorflow as tf


def check_groups(values: tf.Tensor, last_axis: str, otherwise: str = "") -> None:
    """Flat values do not say which of them belong together."""
    if values.shape.rank != 3:
        raise ValueError(
            f"Expected the shape [groups, members, {last_axis}]{otherwise}. "
            f"Received: shape {values.shape}"
        )


def check_rows(name: str, values: tf.Tensor | None, shape: tf.TensorShape) -> None:
    """Another shape would be broadcast, and give a wrong number without complaint."""
    if values is None:
        return
    if not shape.is_compatible_with(received := tf.convert_to_tensor(values).shape):
        raise ValueError(f"Expected {name} of shape {shape}. Received: shape {received}")
