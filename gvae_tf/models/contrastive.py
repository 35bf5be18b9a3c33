"""The contrastive terms, and the encoder that is trained by them alone."""

from typing import Any, ClassVar, NamedTuple

import keras
import tensorflow as tf

from gvae_tf.config.models import ContrastiveSettings
from gvae_tf.layers import ClassSpread, Contrast
from gvae_tf.layers.gaussian import unpack
from gvae_tf.models.alteration import Alteration
from gvae_tf.models.declarations import Batch, Term
from gvae_tf.models.group_model import GroupModel, Terms


class ContentCode(NamedTuple):
    content: Any


class Contrasting(GroupModel):
    """Contrasts a batch's content codes, and those of an altered copy of the batch.

    Where groups can share a class, give each batch a `class_id`, `[groups]`, as `group_batches`
    does: else every group counts as a class of its own.
    """

    TERMS: ClassVar[dict[str, Term]] = {
        "contrast": Term(
            "Contrast between classes", note="Contrast falls as classes are told apart more surely."
        ),
        "altered_contrast": Term(
            "Contrast in the altered batch",
            note="The altered batches hold new classes at each step, so theirs stays higher.",
        ),
        "class_spread": Term("Spread within classes, over that between", "times the group's size"),
    }
    PRINCIPAL_AXES = True
    IF_COLLAPSED = "a lower --class_spread_weight"
    IF_WEAK = (
        "Check that each group shows one subject, and crop to it. Then try more groups, more "
        "--minutes, or a larger --image_size if the differences are small."
    )

    def make_layers(self) -> None:
        super().make_layers()
        self.contrast = Contrast(None, self.settings.temperature)
        self.class_spread = ClassSpread(None)
        # Another stream than that of the model's samples.
        seed = None if self.seed is None else self.seed + 1
        self.alteration = Alteration(self.settings.splice_share, seed)

    def contrasts(self, content: tf.Tensor, batch: Batch, training: bool) -> Terms:
        """Of the batch's `content` posteriors. A term of weight 0 is left out, and is 0."""
        means, mask = unpack(content)[0], batch.mask
        terms = dict.fromkeys(Contrasting.TERMS, tf.zeros_like(mask[:, 0], tf.float32))
        if self.term_weights.get("contrast"):
            terms["contrast"] = self.contrast(means, batch.class_id, mask=mask)
        if self.term_weights.get("class_spread"):
            terms["class_spread"] = self.class_spread(means, batch.class_id, mask=mask)
        # The copy is never compared with the original.
        if self.term_weights.get("altered_contrast"):
            images, class_ids = self.alteration(batch.images, batch.class_id)
            altered, _ = unpack(self.posteriors(images, training)[0])
            terms["altered_contrast"] = self.contrast(altered, class_ids, mask=mask)
        return terms


@keras.saving.register_keras_serializable("gvae_tf")
class Contrastive(Contrasting):
    """The rival to `ContrastiveGVAE`: its content encoder, whose log variances are not used."""

    TITLE, SETTINGS = "contrastive encoder", ContrastiveSettings
    SUMMARY = "This model describes an image by one code, its content, and cannot draw."

    def terms(self, batch: Batch, training: bool) -> Terms:
        return self.contrasts(self.posteriors(batch.images, training)[0], batch, training)

    def encode(self, images: tf.Tensor) -> ContentCode:
        return ContentCode(unpack(self.posteriors(self.checked(images, "N"))[0])[0])
