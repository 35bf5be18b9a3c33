"""Splits images into content and transformation, knowing only which images belong together.

Importing the package registers its classes, so that `keras.models.load_model` knows them.
"""

from gvae_tf import layers, models
from gvae_tf.models import (
    DIPVAEI,
    DIPVAEII,
    GVAE,
    MLVAE,
    VAE,
    BetaVAE,
    Contrastive,
    ContrastiveGVAE,
    InfoVAE,
    NestedVAE,
)
from gvae_tf.training.muon import Muon
from gvae_tf.training.optimizer import FusedAdam

__all__ = [
    "DIPVAEI",
    "DIPVAEII",
    "GVAE",
    "MLVAE",
    "VAE",
    "BetaVAE",
    "Contrastive",
    "ContrastiveGVAE",
    "FusedAdam",
    "InfoVAE",
    "Muon",
    "NestedVAE",
    "layers",
    "models",
]
