"""The models, by the names that `--model` takes."""

from gvae_tf.models.autoencoder import Autoencoder
from gvae_tf.models.codes import AnyCodes, Codes, ContentCode, NestedCodes, SingleCode
from gvae_tf.models.content_encoder import ContentEncoder
from gvae_tf.models.contrastive import Contrastive
from gvae_tf.models.contrastive_gvae import ContrastiveGVAE
from gvae_tf.models.group_model import GroupModel
from gvae_tf.models.grouped_vae import GroupedVAE
from gvae_tf.models.nested_vae import NestedVAE
from gvae_tf.models.regularised import DIPVAEI, DIPVAEII, BetaVAE, InfoVAE
from gvae_tf.models.variants import GVAE, MLVAE, VAE

MODELS: dict[str, type[GroupModel]] = {
    "gvae": GVAE,
    "mlvae": MLVAE,
    "vae": VAE,
    "nested_vae": NestedVAE,
    "beta_vae": BetaVAE,
    "dip_vae_i": DIPVAEI,
    "dip_vae_ii": DIPVAEII,
    "info_vae": InfoVAE,
    "contrastive_gvae": ContrastiveGVAE,
    "contrastive": Contrastive,
}

__all__ = [
    "DIPVAEI",
    "DIPVAEII",
    "GVAE",
    "MLVAE",
    "MODELS",
    "VAE",
    "AnyCodes",
    "Autoencoder",
    "BetaVAE",
    "Codes",
    "ContentCode",
    "ContentEncoder",
    "Contrastive",
    "ContrastiveGVAE",
    "GroupModel",
    "GroupedVAE",
    "InfoVAE",
    "NestedCodes",
    "NestedVAE",
    "SingleCode",
]
