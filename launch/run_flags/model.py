"""Which model a run trains, and the weights of its loss."""

from launch.flag_types import POSITIVE, WEIGHT, Define, Parser, choice, number, whole_number

MODELS = (
    "gvae",
    "mlvae",
    "vae",
    "nested_vae",
    "beta_vae",
    "dip_vae_i",
    "dip_vae_ii",
    "info_vae",
    "contrastive_gvae",
    "contrastive",
)
NETWORKS = ("fast", "paper", "conv")
DIMS = whole_number(1, 4096)


def model_flags(flag: Define) -> None:
    flag(
        "model",
        choice(MODELS),
        "gvae",
        f"One of {', '.join(MODELS)}. We recommend contrastive_gvae; it and contrastive have "
        "defaults of their own (docs/recipe.md). --MODEL.NAME=VALUE sets a flag for one model.",
    )
    flag("networks", choice(NETWORKS), "fast", "fast, conv, or the paper's own: paper.")
    flag("content_dims", DIMS, 16, "The size of the content code, M.")
    flag(
        "transformation_dims",
        DIMS,
        3,
        "The size of the transformation code, L. A large one can take the content too.",
    )
    flag("latent_dims", DIMS, 32, "nested_vae: the size of the outer code.")
    flag("reconstruction_weight", WEIGHT, 1.0, "Weighs the log-likelihood.")
    flag(
        "content_kl_weight",
        WEIGHT,
        1.0,
        "Weighs the content's KL term. It is beta_vae's beta, 4 unless given, and nested_vae's "
        "beta_nest, 0.01 unless given.",
    )
    flag("transformation_kl_weight", WEIGHT, 1.0, "Weighs the transformation's KL term.")
    flag("latent_kl_weight", WEIGHT, 1.0, "nested_vae: beta, which weighs the outer KL term.")
    flag("outer_weight", WEIGHT, 1.0, "nested_vae: gamma, which weighs the outer VAE's loss.")
    flag("nested_weight", WEIGHT, 0.1, "nested_vae: lambda, which weighs the nested VAE's loss.")
    flag(
        "nested_training",
        choice(("joint", "detached")),
        "joint",
        "nested_vae: joint, or detached to keep the nested loss from the outer VAE.",
    )
    flag("covariance_weight", WEIGHT, 10.0, "dip_vae_i and dip_vae_ii: lambda_od.")
    flag("mmd_weight", WEIGHT, 1000.0, "info_vae: weighs the distance from the prior.")
    _contrastive_flags(flag)


def _contrastive_flags(flag: Define) -> None:
    def contrastive(name: str, parser: Parser, default: float, text: str) -> None:
        flag(name, parser, default, f"contrastive_gvae and contrastive: {text}")

    contrastive("contrast_weight", WEIGHT, 10.0, "weighs the contrast between classes.")
    contrastive("altered_contrast_weight", WEIGHT, 10.0, "weighs that in the altered batch.")
    contrastive("class_spread_weight", WEIGHT, 75.0, "weighs the spread within classes.")
    flag("leak_weight", WEIGHT, 1000.0, "contrastive_gvae: weighs the class in the transformation.")
    contrastive("temperature", POSITIVE, 0.05, "of both contrasts.")
    contrastive(
        "splice_share",
        number(lambda value: 0 <= value <= 1, "a number from 0 to 1"),
        0.75,
        "the share of altered batches whose classes are spliced in pairs.",
    )
