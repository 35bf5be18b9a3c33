"""The models, which gvae_tf.config.models lists, and what a model of your own is made from."""

from gvae_tf.config import models as catalogue
from gvae_tf.models.autoencoder import Autoencoder
from gvae_tf.models.content_encoder import ContentEncoder
from gvae_tf.models.declarations import AnyCodes, Batch, Codes, Term
from gvae_tf.models.group_model import GroupModel

MODELS: dict[str, type[GroupModel]] = {name: part.load() for name, part in catalogue.MODELS.items()}

__all__ = [
    "MODELS",
    "AnyCodes",
    "Autoencoder",
    "Batch",
    "Codes",
    "ContentEncoder",
    "GroupModel",
    "Term",
]
