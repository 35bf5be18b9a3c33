"""DINOv2 (Oquab et al. 2024), a vision transformer, for pictures of one size."""

import functools
import math
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from gvae_tf.config.trunks import PATCH
from gvae_tf.networks.grids import ToPatches
from gvae_tf.networks.scaling import resized, standardised

# ImageNet's, on pixels from 0 to 255.
PIXEL_MEAN, PIXEL_STDDEV = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)
EPSILON = 1e-6
HIDDEN_RATIO = 4


class _Part(keras.layers.Layer):
    """Only its matrix products follow a mixed dtype policy."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "autocast": False})

    def _make(self, **shapes: tuple[int, ...]) -> None:
        for name, shape in shapes.items():
            setattr(self, name, self.add_weight(shape, "zeros", name=name, autocast=False))
        self.built = True

    def _product(self, rows: tf.Tensor, kernel: keras.Variable) -> tf.Tensor:
        return tf.cast(rows, self.compute_dtype) @ tf.cast(kernel, self.compute_dtype)

    def _each(self, function: Callable[..., tf.Tensor], *values: Any) -> tf.Tensor:
        """Applies a function of many small steps. Exports, being float32, hold no XLA."""
        if self.compute_dtype == "float32":
            return function(*values)
        return _fused(function, self.compute_dtype)(*map(tf.convert_to_tensor, values))


class TransformerBlock(_Part):
    def __init__(self, width: int, heads: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.heads, hidden = width, heads, HIDDEN_RATIO * width
        vectors = ["attention_gain", "attention_shift", "output_bias", "attention_scale"]
        vectors += ["perceptron_gain", "perceptron_shift", "down_bias", "perceptron_scale"]
        self._make(
            **dict.fromkeys(vectors, (width,)),
            **dict.fromkeys(("query_bias", "key_bias", "value_bias"), (width,)),
            **dict.fromkeys(("query", "key", "value", "output_kernel"), (width, width)),
            up=(width, hidden),
            up_bias=(hidden,),
            down=(hidden, width),
        )

    def call(self, tokens: tf.Tensor, class_only: bool = False) -> tuple[tf.Tensor, tf.Tensor]:
        """Of `[N, tokens, width]`, the first of which is the class token. Gives them, or that one
        alone, and how much it attends to each, `[N, tokens]`."""
        count, rows = tokens.shape[1], tf.reshape(tokens, [-1, self.width])
        normal = asking = self._each(normalised, rows, self.attention_gain, self.attention_shift)
        if class_only:
            rows, asking = tokens[:, 0], tf.reshape(normal, [-1, count, self.width])[:, 0]
        asked = 1 if class_only else count
        queries = self._by_head(asking, self.query, self.query_bias, asked)
        keys = self._by_head(normal, self.key, self.key_bias, count)
        values = self._by_head(normal, self.value, self.value_bias, count)
        scores = tf.matmul(queries * math.sqrt(self.heads / self.width), keys, transpose_b=True)
        attention = self._each(_softmax, scores)
        mixed = tf.reshape(tf.transpose(attention @ values, [0, 2, 1, 3]), [-1, self.width])
        change = self._product(mixed, self.output_kernel)
        rows = _added(rows, change, self.output_bias, self.attention_scale)

        normal = self._each(normalised, rows, self.perceptron_gain, self.perceptron_shift)
        hidden = self._each(_activated, self._product(normal, self.up), self.up_bias)
        rows = _added(rows, self._product(hidden, self.down), self.down_bias, self.perceptron_scale)
        heeded = tf.reduce_mean(tf.cast(attention[:, :, 0], tf.float32), axis=1)
        return tf.reshape(rows, [-1, asked, self.width]), heeded

    def _by_head(self, rows: tf.Tensor, kernel: Any, bias: Any, count: int) -> tf.Tensor:
        rows = tf.nn.bias_add(self._product(rows, kernel), tf.cast(bias, self.compute_dtype))
        by_token = tf.reshape(rows, [-1, count, self.heads, self.width // self.heads])
        return tf.transpose(by_token, [0, 2, 1, 3])


class PatchEmbedding(_Part):
    def __init__(self, grid: tuple[int, int], width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.grid, self.to_patches = grid, ToPatches(PATCH, autocast=False)
        # The class token and the projection's bias are part of the positions.
        self._make(kernel=(PATCH * PATCH * 3, width), positions=(1 + math.prod(grid), width))

    def call(self, images: tf.Tensor) -> tf.Tensor:
        size = (*(side * PATCH for side in self.grid), images.shape[-1])
        pixels = standardised(resized(tf.cast(images, tf.float32), size), PIXEL_MEAN, PIXEL_STDDEV)
        patches = tf.reshape(self.to_patches(pixels), [-1, self.kernel.shape[0]])
        tokens = tf.cast(self._product(patches, self.kernel), tf.float32)
        tokens = tf.reshape(tokens, [-1, math.prod(self.grid), self.kernel.shape[1]])
        return tf.pad(tokens, [[0, 0], [1, 0], [0, 0]]) + self.positions


@keras.saving.register_keras_serializable("gvae_tf")
class Dinov2(_Part):
    """Maps pictures `[N, H, W, 3 or 1]`, with pixels from 0 to 255, to `[N, 1 + patches, width]`:
    the class token, and then the patches row by row. Its weights start at 0, and
    `pretrained.load_trunk` gives them.

    Args:
        grid: the rows and columns of 14 x 14 patches to which it scales a picture.
        frozen_blocks: so many of the first blocks do not train, and then nor does the embedding.
    """

    def __init__(
        self,
        grid: tuple[int, int],
        width: int,
        depth: int,
        heads: int,
        frozen_blocks: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.grid, self.width, self.heads = (int(grid[0]), int(grid[1])), width, heads
        self.frozen_blocks = frozen_blocks
        self.embedding = PatchEmbedding(self.grid, width)
        self.blocks = [TransformerBlock(width, heads) for _ in range(depth)]
        self._make(gain=(width,), shift=(width,))
        for layer in [self.embedding, *self.blocks[:frozen_blocks]] if frozen_blocks else []:
            layer.trainable = False

    def call(self, images: tf.Tensor) -> tf.Tensor:
        return self.upper(self.lower(images))[0]

    def lower(self, images: tf.Tensor) -> tf.Tensor:
        """The tokens after the frozen blocks."""
        tokens = self.embedding(images)
        for block in self.blocks[: self.frozen_blocks]:
            tokens, _ = block(tokens)
        return tokens

    def upper(self, tokens: tf.Tensor, class_only: bool = False) -> tuple[tf.Tensor, list[Any]]:
        """The other blocks, on the class token and any of the patches. Gives the tokens, and each
        block's attention from the class token."""
        attentions = []
        for block in self.blocks[self.frozen_blocks :]:
            tokens, attention = block(tokens, class_only=class_only and block is self.blocks[-1])
            attentions.append(attention)
        return normalised(tokens, self.gain, self.shift), attentions

    def class_token(self, tokens: tf.Tensor) -> tf.Tensor:
        """`[N, width]`, from the tokens after the frozen blocks."""
        return self.upper(tokens, class_only=True)[0][:, 0]

    def compute_output_shape(self, images_shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return images_shape[0], 1 + math.prod(self.grid), self.width

    def get_config(self) -> dict[str, Any]:
        sizes = {name: getattr(self, name) for name in ("grid", "width", "heads", "frozen_blocks")}
        return {**super().get_config(), **sizes, "depth": len(self.blocks)}


def normalised(rows: tf.Tensor, gain: Any = 1.0, shift: Any = 0.0) -> tf.Tensor:
    centred = rows - tf.reduce_mean(rows, -1, keepdims=True)
    variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
    return centred * tf.math.rsqrt(variance + EPSILON) * gain + shift


def _activated(rows: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.gelu(tf.cast(rows, tf.float32) + bias)


def _softmax(scores: tf.Tensor) -> tf.Tensor:
    return tf.nn.softmax(tf.cast(scores, tf.float32))


def _added(rows: tf.Tensor, change: tf.Tensor, bias: Any, scale: Any) -> tf.Tensor:
    return rows + (tf.cast(change, tf.float32) + bias) * scale


@functools.cache
def _fused(function: Callable[..., tf.Tensor], dtype: str) -> Callable[..., tf.Tensor]:
    """One pass over memory forwards and one backwards. On a CPU that is quicker than XLA for the
    whole step, whose matrix products are slower than oneDNN's."""

    def forwards(*values: tf.Tensor) -> tf.Tensor:
        return tf.cast(function(*values), dtype)

    def backwards(slopes: tf.Tensor, *values: tf.Tensor) -> tuple[tf.Tensor, ...]:
        with tf.GradientTape() as tape:
            tape.watch(values)
            result = forwards(*values)
        return tape.gradient(result, values, slopes)

    there, back = (tf.function(f, jit_compile=True, autograph=False) for f in (forwards, backwards))
    return tf.custom_gradient(
        lambda *values: (there(*values), lambda slopes: back(slopes, *values))
    )
