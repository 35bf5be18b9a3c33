"""The model that a stage trains when it tunes a trunk."""

import math
from typing import Any, ClassVar

import keras
import tensorflow as tf

from gvae_tf.config.kinds import POSITIVE, SHARE, whole_number
from gvae_tf.config.models import ModelSettings
from gvae_tf.config.settings import setting
from gvae_tf.layers import Contrast
from gvae_tf.models.contrastive import Contrasting
from gvae_tf.models.declarations import Batch, Term
from gvae_tf.models.group_model import GroupModel, Terms, merge_groups, split_groups
from gvae_tf.networks.dinov2 import normalised

# The chooser starts from nothing, so its steps must be this much larger than the trunk's.
CHOOSER_PACE = 30.0
ATTENDING_BLOCKS = 4


class PatchChooser(keras.layers.Layer):
    """Learns how much the class token will attend to each patch, from its token and its place."""

    def __init__(self, seed: int | None, **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.seed_generator = keras.random.SeedGenerator(seed)

    def build(self, tokens_shape: tuple[Any, ...]) -> None:
        self.by_place = self.add_weight((tokens_shape[1] - 1,), "zeros", name="by_place")
        self.by_token = self.add_weight((tokens_shape[2],), "zeros", name="by_token")

    def call(self, tokens: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
        """The class token and `count` patches, drawn in proportion to that attention; and the
        logarithm of the share of it that it expects each of those to get."""
        patches = normalised(tf.stop_gradient(tokens[:, 1:]))
        logits = CHOOSER_PACE * (tf.reduce_sum(patches * self.by_token, axis=2) + self.by_place)
        draws = keras.random.uniform(tf.shape(logits), 1e-9, 1.0, seed=self.seed_generator)
        chosen = tf.math.top_k(logits - tf.math.log(-tf.math.log(draws)), count).indices
        theirs = tf.gather(logits, chosen, batch_dims=1)
        kept = tf.gather(tokens, tf.pad(chosen + 1, [[0, 0], [1, 0]]), batch_dims=1)
        return kept, tf.nn.log_softmax(theirs)


class TunerSettings(ModelSettings):
    token_share: float = setting(1.0, SHARE, "Of a picture's patches, those that a step sees.")
    temperature: float = setting(0.07, POSITIVE, "Of the contrast.")
    lanes: int = setting(1, whole_number(1, 64), "Parts of a batch that run side by side.")


class TrunkTuner(GroupModel):
    """Contrasts the class tokens of its `TrunkEncoder`'s trunk. A batch's `cached`, if it has that,
    holds the tokens after the frozen blocks."""

    SETTINGS = TunerSettings
    TERMS: ClassVar[dict[str, Term]] = {
        "contrast": Contrasting.TERMS["contrast"],
        "patch_choice": Term("Surprise at the class token's attention"),
    }

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.chooser.build(self.encoder.trunk.compute_output_shape((None,)))

    def make_layers(self) -> None:
        self.contrast = Contrast(None, self.settings.temperature)
        self.chooser = PatchChooser(self.seed)

    def terms(self, batch: Batch, training: bool) -> Terms:
        trunk, cached = self.encoder.trunk, batch.cached
        tokens = trunk.lower(merge_groups(batch.images)) if cached is None else merge_groups(cached)
        count = max(1, round(math.prod(trunk.grid) * self.settings.token_share))
        lanes = (
            self._lane(tf.cast(part, tf.float32), count)
            for part in tf.split(tokens, self.settings.lanes)
        )
        features, surprises = (tf.concat(parts, 0) for parts in zip(*lanes, strict=True))
        codes = split_groups(features, batch.mask)
        return {
            "contrast": self.contrast(codes, batch.class_id, mask=batch.mask),
            "patch_choice": tf.reduce_sum(split_groups(surprises, batch.mask), axis=1),
        }

    def _lane(self, tokens: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
        tokens, expected = self.chooser(tokens, count=count)
        tokens, attentions = self.encoder.trunk.upper(tokens, class_only=True)
        attention = tf.stop_gradient(tf.add_n(attentions[-ATTENDING_BLOCKS:])[:, 1:])
        shares = tf.math.divide_no_nan(attention, tf.reduce_sum(attention, 1, keepdims=True))
        return tokens[:, 0], -tf.reduce_sum(shares * expected, axis=1)
