"""The models, by the names that `--model` takes, and their settings.

A setting named TERM_weight weighs that term of the loss, and one named CODE_dims sizes that code.
"""

from collections.abc import Mapping
from typing import Any, ClassVar

from gvae_tf.config.kinds import DIMS, POSITIVE, SHARE, SIDE, WEIGHT, choice, number
from gvae_tf.config.settings import Part, Settings, setting
from gvae_tf.errors import SettingError


class ModelSettings(Settings):
    # A flag such as --papers.batch_size=32 counts for the models of that family.
    FAMILY: ClassVar[str] = "papers"
    # The model's own defaults for the other settings of a run.
    DEFAULTS: ClassVar[Mapping[str, Any]] = {}
    NEEDS_PAIRS: ClassVar[bool] = False
    COMPARES_GROUPS: ClassVar[bool] = False
    # True where the contrast alone trains the content, which can then be learnt before the rest.
    CONTENT_FIRST: ClassVar[bool] = False

    content_dims: int = setting(16, DIMS, "The size of the content code, M.")


class DrawingSettings(ModelSettings):
    """Of the models with a decoder."""

    reconstruction_weight: float = setting(1.0, WEIGHT, "Weighs the log-likelihood.")
    content_kl_weight: float = setting(
        1.0, WEIGHT, "Weighs the content's KL term: beta-VAE's beta, and NestedVAE's beta_nest."
    )
    decoder_size: int | None = setting(
        None, SIDE, "The longer side of the pictures that are drawn. Default: the data's."
    )


class GroupedSettings(DrawingSettings):
    transformation_dims: int = setting(
        3, DIMS, "The size of the transformation code, L. A large one can take the content too."
    )
    transformation_kl_weight: float = setting(1.0, WEIGHT, "Weighs the transformation's KL term.")


class NestedSettings(DrawingSettings):
    NEEDS_PAIRS = True

    content_kl_weight: float = 0.01
    latent_dims: int = setting(32, DIMS, "The size of the outer code.")
    latent_kl_weight: float = setting(1.0, WEIGHT, "Beta, which weighs the outer KL term.")
    outer_weight: float = setting(1.0, WEIGHT, "Gamma, which weighs the outer VAE's loss.")
    nested_weight: float = setting(0.1, WEIGHT, "Lambda, which weighs the nested VAE's loss.")
    nested_training: str = setting(
        "joint",
        choice(("joint", "detached")),
        "joint, or detached to keep the nested loss from the outer VAE.",
    )


class AdaSettings(DrawingSettings):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        "grouping": "sharing_factors",
        "group_size": 2,
        "batch_size": 40,
    }
    NEEDS_PAIRS = True

    pooling: str = setting(
        "mean",
        choice(("mean", "product")),
        "Of what a pair shares: GVAE's mean, or MLVAE's product.",
    )


class BetaSettings(DrawingSettings):
    content_kl_weight: float = 4.0


class DIPSettings(DrawingSettings):
    covariance_weight: float = setting(10.0, WEIGHT, "Lambda_od, which weighs the covariance.")


class InfoSettings(DrawingSettings):
    mmd_weight: float = setting(1000.0, WEIGHT, "Weighs the distance from the prior.")


class ContrastSettings(ModelSettings):
    FAMILY = "recipe"
    DEFAULTS: ClassVar[Mapping[str, Any]] = {
        "networks": "conv",
        "group_size": 4,
        "lookalikes": 4,
        "optimizer": "muon",
        "weight_decay": 0.1,
    }
    NEEDS_PAIRS = COMPARES_GROUPS = CONTENT_FIRST = True

    content_dims: int = 128
    contrast_weight: float = setting(10.0, WEIGHT, "Weighs the contrast between classes.")
    altered_contrast_weight: float = setting(10.0, WEIGHT, "Weighs that in the altered batch.")
    class_spread_weight: float = setting(75.0, WEIGHT, "Weighs the spread within classes.")
    temperature: float = setting(0.05, POSITIVE, "Of both contrasts.")
    splice_share: float = setting(
        0.75, SHARE, "The share of altered batches whose classes are spliced in pairs."
    )


class ContrastiveGVAESettings(ContrastSettings, GroupedSettings):
    transformation_dims: int = 16
    content_kl_weight: float = 0.02
    leak_weight: float = setting(1000.0, WEIGHT, "Weighs the class in the transformation.")
    perceptual_weight: float = setting(
        200.0, WEIGHT, "Weighs the perceptual loss, which sharpens what the unet decoder draws."
    )
    group_change: float | None = setting(
        None,
        number(lambda value: 0 <= value <= 4, "a number from 0 to 4"),
        "How strongly the unet decoder's groups are warped and recoloured. Default: more if they "
        "are few.",
    )


class ContrastiveSettings(ContrastSettings):
    DEFAULTS: ClassVar[Mapping[str, Any]] = {**ContrastSettings.DEFAULTS, "batch_size": 24}

    class_spread_weight: float = 25.0

    def check(self) -> None:
        if not (self.contrast_weight or self.altered_contrast_weight):
            raise SettingError(
                "contrastive needs a --contrast_weight or an --altered_contrast_weight."
            )


MODELS = {
    "gvae": Part("models.grouped_vae:GVAE", GroupedSettings),
    "mlvae": Part("models.grouped_vae:MLVAE", GroupedSettings),
    "vae": Part("models.grouped_vae:VAE", GroupedSettings),
    "ada_gvae": Part("models.ada_gvae:AdaGVAE", AdaSettings),
    "nested_vae": Part("models.nested_vae:NestedVAE", NestedSettings),
    "beta_vae": Part("models.single_code_vae:BetaVAE", BetaSettings),
    "dip_vae_i": Part("models.dip_vae:DIPVAEI", DIPSettings),
    "dip_vae_ii": Part("models.dip_vae:DIPVAEII", DIPSettings),
    "info_vae": Part("models.info_vae:InfoVAE", InfoSettings),
    "contrastive_gvae": Part("models.contrastive_gvae:ContrastiveGVAE", ContrastiveGVAESettings),
    "contrastive": Part("models.contrastive:Contrastive", ContrastiveSettings),
}
