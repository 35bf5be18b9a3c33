"""Keras layers for Gaussian posteriors over groups.

They pass a Gaussian as one tensor `[..., 2 * dims]`: the means, then the log variances. A tensor
fits Functional and Sequential models too; `distribution` turns it into a TFP distribution.
"""

from gvae_tf.layers.contrast import ClassLeak, ClassSpread, Contrast
from gvae_tf.layers.gaussian import GaussianPosterior, Sampling, distribution
from gvae_tf.layers.kl_divergence import KLDivergence
from gvae_tf.layers.nested_block import NestedBlock
from gvae_tf.layers.pooling import MeanPooling, ProductPooling

__all__ = [
    "ClassLeak",
    "ClassSpread",
    "Contrast",
    "GaussianPosterior",
    "KLDivergence",
    "MeanPooling",
    "NestedBlock",
    "ProductPooling",
    "Sampling",
    "distribution",
]
