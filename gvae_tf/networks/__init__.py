"""Encoders and decoders as Functional models.

An encoder maps standardised images `[N, H, W, C]` to `[content, transformation]`, each as means
followed by log variances. A decoder maps `[content, transformation]` codes to standardised images.
Given no `transformation_dims`, they are networks of one code, with a tensor in place of each list.
"""

from gvae_tf.networks import fast, paper

NETWORKS = {"fast": (fast.encoder, fast.decoder), "paper": (paper.encoder, paper.decoder)}
