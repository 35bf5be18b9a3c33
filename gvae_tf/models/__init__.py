"""The models, by the names that `--model` takes."""

from gvae_tf.models.grouped_vae import Codes, GroupedVAE
from gvae_tf.models.variants import GVAE, MLVAE, VAE

MODELS: dict[str, type[GroupedVAE]] = {"gvae": GVAE, "mlvae": MLVAE, "vae": VAE}

__all__ = ["GVAE", "MLVAE", "MODELS", "VAE", "Codes", "GroupedVAE"]
