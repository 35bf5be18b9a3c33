"""What a `TrunkEncoder`'s branches make of a data set. The frozen blocks run once a picture."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.data.groups import Cached
from gvae_tf.data.store import progress_bar
from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.inventory import computing_in
from gvae_tf.networks.trunk_encoder import TrunkEncoder
from gvae_tf.threads import in_threads

# Of the bytes that it may keep, the share for tokens. The rest is for small pictures.
TOKENS_SHARE = 6 / 7
# A picture is always computed with the same others, so a resumed run gets the very same numbers.
AT_ONCE = 16


class Features:
    """A `count` means the first so many pictures in order of use, or all if it is None. Results are
    in the order of `data.first(count)`. It keeps no more than `most_bytes`."""

    def __init__(
        self, data: GroupedImages, encoder: TrunkEncoder, precision: str, most_bytes: int
    ) -> None:
        assert encoder.trunk
        self.data, self._encoder, self._precision = data, encoder, precision
        self._order, self._trunk = data.in_order_of_use, (trunk := encoder.trunk)
        shape = trunk.compute_output_shape((None,))[1:]
        fitting = int(most_bytes * TOKENS_SHARE / (2 * math.prod(shape))) // AT_ONCE * AT_ONCE
        # Memory is taken only as it is filled.
        kept = min(len(self._order), fitting) if trunk.frozen_blocks else 0
        self._tokens, self._filled = np.empty((kept, *shape), np.float16), 0
        self._most_small = int(most_bytes * (1 - TOKENS_SHARE) / math.prod(encoder.small_shape))
        self._uppers: dict[Dinov2, Callable[[Any], Any]] = {}

    def tokens(self, count: int | None) -> Cached | None:
        """After the frozen blocks. None if they do not fit."""
        order = self._order[:count]
        if len(order) > len(self._tokens):
            return None
        self._fill(len(order))
        return Cached(self._tokens, order.argsort())

    def of_trunk(self, trunk: Dinov2, count: int | None) -> NDArray[np.float32]:
        """Its class tokens. Its frozen blocks must be those of the encoder's."""
        order = self._order[:count]
        self._fill(min(len(order), len(self._tokens)))
        if trunk not in self._uppers:
            spec = tf.TensorSpec((None, *self._tokens.shape[1:]), tf.float16)
            upper = lambda tokens: trunk.class_token(tf.cast(tokens, tf.float32))  # noqa: E731
            self._uppers[trunk] = self._traced(upper, spec, trunk)
        # Traced here, and not by two threads at once.
        lower = self._lower

        def of_part(start: int) -> Any:
            tokens = self._tokens[start : start + AT_ONCE]
            return self._uppers[trunk](tokens if len(tokens) else lower(self._pictures(start)))

        parts = in_threads(of_part, range(0, len(order), AT_ONCE))
        return np.concatenate(list(parts))[order.argsort()]

    def of_scratch(self, count: int | None) -> NDArray[np.float32]:
        images, function = self._shrunk(self.data.first(count)).images, self._scratch
        parts = in_threads(lambda at: function(images[at : at + 256]), range(0, len(images), 256))
        return np.concatenate(list(parts))

    @functools.cached_property
    def small(self) -> GroupedImages:
        """As many pictures as fit, at the size that the small networks take."""
        if self._encoder.small_shape == self.data.image_shape:
            return self.data
        return self._shrunk(self.data.first(self._most_small))

    def _shrunk(self, data: GroupedImages) -> GroupedImages:
        if self._encoder.small_shape == data.image_shape:
            return data
        small, shrink = np.empty((len(data.images), *self._encoder.small_shape), "u1"), self._shrink

        def fill(start: int) -> None:
            small[start : start + AT_ONCE] = shrink(data.images[start : start + AT_ONCE])

        list(in_threads(fill, range(0, len(small), AT_ONCE)))
        return dataclasses.replace(data, images=small)

    def _fill(self, count: int) -> None:
        starts, lower = range(self._filled, count, AT_ONCE), self._lower
        parts = in_threads(lambda start: lower(self._pictures(start)), starts)
        shown = progress_bar(parts, "Running the frozen blocks", len(starts), delay=2)
        for start, tokens in zip(starts, shown, strict=True):
            self._tokens[start : start + AT_ONCE], self._filled = tokens, start + AT_ONCE

    def _pictures(self, start: int) -> NDArray[np.uint8]:
        return self.data.images[self._order[start : start + AT_ONCE]]

    @functools.cached_property
    def _lower(self) -> Any:
        trunk = self._trunk
        spec = tf.TensorSpec((None, *self.data.image_shape), tf.uint8)
        return self._traced(lambda images: tf.cast(trunk.lower(images), tf.float16), spec, trunk)

    @functools.cached_property
    def _shrink(self) -> Any:
        spec = tf.TensorSpec((None, *self.data.image_shape), tf.uint8)
        return self._traced(lambda big: tf.cast(self._encoder.shrink(big) + 0.5, tf.uint8), spec)

    @functools.cached_property
    def _scratch(self) -> Any:
        spec = tf.TensorSpec((None, *self._encoder.small_shape), tf.uint8)
        return self._traced(self._encoder.scratch_features, spec)

    def _traced(self, function: Callable[..., Any], spec: tf.TensorSpec, *trunks: Dinov2) -> Any:
        traced = tf.function(function, input_signature=[spec], autograph=False)
        with computing_in(self._precision, trunks):
            traced.get_concrete_function()
        return traced
