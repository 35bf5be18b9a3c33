"""Splits images into content and transformation, knowing only which images belong together.

Importing the package registers its classes, so that `keras.models.load_model` knows them.
"""

from gvae_tf import config, errors, layers, models
from gvae_tf.models.ada_gvae import AdaGVAE
from gvae_tf.models.contrastive import Contrastive
from gvae_tf.models.contrastive_gvae import ContrastiveGVAE
from gvae_tf.models.dip_vae import DIPVAEI, DIPVAEII
from gvae_tf.models.grouped_vae import GVAE, MLVAE, VAE
from gvae_tf.models.info_vae import InfoVAE
from gvae_tf.models.nested_vae import NestedVAE
from gvae_tf.models.single_code_vae import BetaVAE
from gvae_tf.training.optimizers import FusedAdam, Muon

__all__ = [
    "DIPVAEI",
    "DIPVAEII",
    "GVAE",
    "MLVAE",
    "VAE",
    "AdaGVAE",
    "BetaVAE",
    "Contrastive",
    "ContrastiveGVAE",
    "FusedAdam",
    "InfoVAE",
    "Muon",
    "NestedVAE",
    "config",
    "errors",
    "layers",
    "models",
]
