"""Encoders and decoders as Functional models.

An encoder maps standardised images `[N, H, W, C]` to `[content, transformation]`, each as means
followed by log variances. A decoder maps `[content, transformation]` codes to standardised images.
"""

from gvae_tf.networks import fast, paper

NETWORKS = {"fast": (fast.encoder, fast.decoder), "paper": (paper.encoder, paper.decoder)}
