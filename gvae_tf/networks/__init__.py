"""Encoders and decoders as Functional models, which gvae_tf.config.networks lists.

An encoder is made from a `PixelFormat`, the size of each code and its settings. It maps pictures
`[N, H, W, C]` to a list with each code as means followed by log variances. A decoder is made from
the shape that it draws, the sizes and its settings. It maps a list of codes to pictures. With one
code, a tensor stands in place of each list.

Pictures are standardised by the model's mean and s.d., unless the network has a `PixelScale`.
"""

from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.scaling import PixelScale
from gvae_tf.networks.trunk_encoder import TrunkEncoder

__all__ = ["Dinov2", "PixelScale", "TrunkEncoder"]
