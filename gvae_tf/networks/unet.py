"""A decoder that redraws a picture in another pose. It can also draw from the codes alone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras import layers

from gvae_tf.config.networks import ConvDecoder
from gvae_tf.networks.grids import CellDense, FromPatches, ImageShape, grid_size
from gvae_tf.networks.inventory import name_by_place

USUAL_WIDTH, COARSEST_SIDE = 96, 8
# Each grid has the decoder's width over one of these, from the coarsest to the finest.
NARROWING = (1, 2, 4, 6, 8)
POSE_WIDTH, STYLE_WIDTH, LAYOUT_WIDTH = 128, 128, 32
CHANNELS_A_BLOCK = 48


class Sources(NamedTuple):
    """Standardised `pictures`, `[N, H, W, C]`, and the `transformations` that they are in."""

    pictures: tf.Tensor
    transformations: tf.Tensor


class Seen(NamedTuple):
    """What the upward half is told of a subject. `grids` run from the coarsest to its picture
    itself, and `pose` is that of the picture."""

    style: tf.Tensor
    pose: tf.Tensor
    grids: list[tf.Tensor]


def decoder(image_shape: ImageShape, dims: Sequence[int], settings: ConvDecoder) -> keras.Model:
    if len(dims) != 2:
        raise ValueError(f"Expected a content and a transformation for unet. Received: {dims}")
    return UNet(image_shape, dims[0], dims[1], settings.decoder_width or USUAL_WIDTH)


class Modulation(layers.Layer):
    """Scales and shifts each channel of a grid by a `condition`."""

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dense = layers.Dense(2 * channels, kernel_initializer="zeros")

    def call(self, grid: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
        scale, shift = tf.split(self.dense(condition)[:, None, None], 2, axis=-1)
        return grid * (1 + scale) + shift


class MixingBlock(layers.Layer):
    """Attention, which can carry a part to any other place, and then a convolution."""

    def __init__(self, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attention = CellDense(3 * math.ceil(width / 2))
        self.attended = CellDense(width)
        self.convolution = layers.Conv2D(width, 3, padding="same")
        self.modulation = Modulation(width)
        self.mixed = CellDense(width, kernel_initializer="zeros")

    def call(self, grid: tf.Tensor, condition: tf.Tensor) -> tf.Tensor:
        rows, columns, _ = grid.shape[1:]
        inner = self.attention.units // 3
        cells = tf.reshape(self.attention(_normalised(grid)), [-1, rows * columns, 3 * inner])
        query, key, value = tf.split(cells, 3, axis=-1)
        weights = tf.nn.softmax(tf.matmul(query * inner**-0.5, key, transpose_b=True))
        grid += self.attended(tf.reshape(weights @ value, [-1, rows, columns, inner]))
        hidden = self.modulation(self.convolution(_normalised(grid)), condition)
        return grid + self.mixed(tf.nn.relu(hidden))


class Doubling(layers.Layer):
    """A convolution that gives each cell four. Its kernels overlap, so the cells leave no seams."""

    def __init__(
        self, channels: int, side: int = 3, start: str = "glorot_uniform", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.convolution = layers.Conv2D(4 * channels, side, 1, "same", kernel_initializer=start)
        self.spread = FromPatches(2)

    def call(self, grid: tf.Tensor) -> tf.Tensor:
        return self.spread(self.convolution(grid))


@keras.saving.register_keras_serializable("gvae_tf")
class UNet(keras.Model):
    """Called on `[content, transformation]`, it draws from those alone, as any decoder does. `draw`
    also takes pictures. All pixels are standardised."""

    def __init__(
        self,
        image_shape: ImageShape,
        content_dims: int,
        transformation_dims: int,
        width: int,
        **kwargs: Any,
    ) -> None:
        super().__init__(**{"name": "decoder", **kwargs})
        self.image_shape, self.width = tuple(image_shape), width
        self.content_dims, self.transformation_dims = content_dims, transformation_dims
        halvings = max(2, round(math.log2(max(image_shape[:2]) / COARSEST_SIDE)))
        self.cell, self.coarsest = 2**halvings, grid_size(image_shape, 2**halvings)
        self.channels = channels = [math.ceil(width / by) for by in NARROWING[:halvings]]
        laid_out = math.prod(self.coarsest) * LAYOUT_WIDTH

        def dense(units: int, activation: str | None = "relu") -> layers.Dense:
            return layers.Dense(units, activation)

        self.pose = [dense(POSE_WIDTH, "silu"), dense(POSE_WIDTH, "silu")]
        self.pose_layout, self.style_layout = dense(laid_out, None), dense(laid_out, None)
        self.first = layers.Conv2D(channels[-1], 4, 2, "same", activation="relu")
        self.down = [layers.Conv2D(n, 3, 2, "same", activation="relu") for n in channels[-2::-1]]
        self.summary_cells = CellDense(LAYOUT_WIDTH)
        self.picture_style, self.code_style = dense(STYLE_WIDTH), dense(STYLE_WIDTH)
        self.condition, self.layout = dense(STYLE_WIDTH, "silu"), CellDense(width)
        self.skips = [Modulation(n) for n in channels[:2]]
        blocks = max(1, round(width / CHANNELS_A_BLOCK))
        self.blocks = [MixingBlock(width) for _ in range(blocks)]
        self.up = [Doubling(n, 3 if place else 1) for place, n in enumerate(channels[1:])]
        self.refinement = layers.Conv2D(channels[1], 3, padding="same")
        self.refinement_modulation = Modulation(channels[1])
        # One more channel weighs the picture itself, which is how a face is lit anew.
        self.last = Doubling(image_shape[-1] + 1, start="zeros")
        name_by_place(self)
        with tf.init_scope():
            poses = tf.zeros((2, transformation_dims))
            self.draw(
                poses, Sources(tf.zeros((1, *image_shape)), poses[:1]), tf.ones((1, content_dims))
            )
        self.built = True

    def call(self, codes: Sequence[tf.Tensor]) -> tf.Tensor:
        content, transformations = codes
        return self.draw(transformations, content=content)

    def draw(
        self,
        transformations: tf.Tensor,
        sources: Sources | None = None,
        content: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """In each of `transformations`: first the `sources`, and then the codes of `content`."""
        parts = [] if sources is None else [self._of_pictures(sources)]
        parts += [] if content is None else [self._of_codes(content)]
        seen = keras.tree.map_structure(lambda *rows: tf.concat(rows, 0), *parts)
        pose, (coarsest, second, *finer, picture) = self._pose(transformations), seen.grids
        condition = self.condition(tf.concat([seen.style, seen.pose, pose], 1))

        posed = self._on_grid(self.pose_layout(pose))
        layouts = [posed, self._on_grid(self.style_layout(seen.style)) * (1 + posed)]
        layouts.append(self._on_grid(self.pose_layout(seen.pose)))
        grid = self.layout(tf.concat(layouts, -1)) + self.skips[0](coarsest, condition)
        for block in self.blocks:
            grid = block(grid, condition)
        grid = tf.nn.relu(self.up[0](_normalised(grid)) + self.skips[1](second, condition))
        grid += tf.nn.relu(self.refinement_modulation(self.refinement(grid), condition))
        for doubling, skip in zip(self.up[1:], finer, strict=True):
            grid = tf.nn.relu(doubling(grid) + skip)
        gain, drawn = tf.split(self.last(grid), [1, self.image_shape[-1]], axis=-1)
        return (drawn + gain * picture)[:, : self.image_shape[0], : self.image_shape[1]]

    def _of_pictures(self, sources: Sources) -> Seen:
        margins = [[0, 0], *([0, -side % self.cell] for side in self.image_shape[:2]), [0, 0]]
        picture = tf.pad(tf.cast(sources.pictures, self.compute_dtype), margins)
        grids = [picture]
        for halving in (self.first, *self.down):
            grids.append(halving(grids[-1]))
        summary = tf.reshape(self.summary_cells(grids[-1]), [-1, self.pose_layout.units])
        return Seen(self.picture_style(summary), self._pose(sources.transformations), grids[::-1])

    def _of_codes(self, content: tf.Tensor) -> Seen:
        # Only the direction of a contrastive code means anything.
        style = self.code_style(_normalised(tf.cast(content, tf.float32)))

        def blank(*shape: int) -> tf.Tensor:
            return tf.zeros(tf.stack([tf.shape(style)[0], *shape]), style.dtype)

        rows, columns = self.coarsest
        channels = enumerate([*self.channels, self.image_shape[-1]])
        return Seen(
            style, blank(POSE_WIDTH), [blank(rows << n, columns << n, c) for n, c in channels]
        )

    def _pose(self, transformations: tf.Tensor) -> tf.Tensor:
        return self.pose[1](self.pose[0](transformations))

    def _on_grid(self, rows: tf.Tensor) -> tf.Tensor:
        return tf.reshape(rows, [-1, *self.coarsest, LAYOUT_WIDTH])

    def compute_output_shape(self, codes_shapes: Any) -> tuple[Any, ...]:
        return codes_shapes[0][0], *self.image_shape

    def get_config(self) -> dict[str, Any]:
        names = "name", "image_shape", "content_dims", "transformation_dims", "width"
        return {name: getattr(self, name) for name in names}


def _normalised(values: tf.Tensor) -> tf.Tensor:
    return values * tf.math.rsqrt(tf.reduce_mean(tf.square(values), -1, keepdims=True) + 1e-6)
