"""The flags of a training run, by topic.

Their choices are named here as well as in gvae_tf, so that a slip is refused without waiting for
TensorFlow.
"""
