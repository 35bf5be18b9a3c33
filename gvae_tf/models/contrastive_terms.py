"""The part of the loss that `ContrastiveGVAE` and `Contrastive` share."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from gvae_tf.layers import ClassSpread, Contrast, replicas
from gvae_tf.models.alteration import Alteration
from gvae_tf.models.group_model import Groups, as_batch, split_groups

TERMS = ("contrast", "altered_contrast", "class_spread")
OPTIONS = (*(f"{term}_weight" for term in TERMS), "temperature", "splice_share")


class ContrastiveTerms(keras.layers.Layer):
    """Contrasts a batch's content codes, and those of an altered copy of the batch.

    The two are never compared with each other. `content` is `[groups * members, dims]`, and
    `content_of` gives the like for other uint8 groups. A term of weight 0 is left out, and is 0.
    """

    def __init__(
        self,
        contrast_weight: float,
        altered_contrast_weight: float,
        class_spread_weight: float,
        temperature: float,
        splice_share: float,
        seed: int | None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.contrast = Contrast(contrast_weight, temperature)
        self.altered_contrast = Contrast(altered_contrast_weight, temperature)
        self.class_spread = ClassSpread(class_spread_weight)
        # Another stream than that of the model's samples.
        self.alteration = Alteration(splice_share, None if seed is None else seed + 1)
        self.built = True

    def call(
        self,
        content: tf.Tensor,
        groups: Groups,
        present: tf.Tensor,
        *,
        content_of: Callable[[tf.Tensor], tf.Tensor],
    ) -> dict[str, tf.Tensor]:
        batch, content = as_batch(groups), split_groups(content, present)
        class_ids = batch["class_id"] if "class_id" in batch else replicas.positions(present)
        terms = dict.fromkeys(TERMS, tf.zeros_like(present[:, 0], tf.float32))
        if self.contrast.weight:
            terms["contrast"] = self.contrast(content, class_ids, mask=present)
        if self.class_spread.weight:
            terms["class_spread"] = self.class_spread(content, class_ids, mask=present)
        if self.altered_contrast.weight:
            images, class_ids = self.alteration(batch["images"], class_ids)
            altered = split_groups(content_of(images), present)
            terms["altered_contrast"] = self.altered_contrast(altered, class_ids, mask=present)
        return terms
