"""Training on your own arrays, and a trained model at work: codes, names and swaps."""

from gvae_tf.use.embedding import Embedding
from gvae_tf.use.fitting import fit
from gvae_tf.use.gallery import Answer, Gallery
from gvae_tf.use.stored_gallery import StoredGallery
from gvae_tf.use.trained_model import TrainedModel

__all__ = ["Answer", "Embedding", "Gallery", "StoredGallery", "TrainedModel", "fit"]
