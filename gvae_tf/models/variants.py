"""The three models of Hosoya 2019, which differ only in how a group shares its content."""

import keras

from gvae_tf.layers import MeanPooling, ProductPooling
from gvae_tf.models.grouped_vae import GroupedVAE


@keras.saving.register_keras_serializable("gvae_tf")
class GVAE(GroupedVAE):
    """A group's content posterior is the average of its members' (Eq. 5)."""

    pooling_layer = MeanPooling


@keras.saving.register_keras_serializable("gvae_tf")
class MLVAE(GroupedVAE):
    """A group's content posterior is the product of its members' (Eq. 9)."""

    pooling_layer = ProductPooling


@keras.saving.register_keras_serializable("gvae_tf")
class VAE(GroupedVAE):
    """Both codes but no grouping: each image is a group of one, whatever batch it comes in."""

    pooling_layer = None
