import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import stats

from gvae_tf import layers
from tests import reference
from tests.models.small import BATCH, IMAGES, MASK, linear_networks, small


def perceptron(network, values):
    *hidden, (kernel, bias) = (layer.get_weights() for layer in network.layers)
    for hidden_kernel, hidden_bias in hidden:
        values = np.maximum(values @ hidden_kernel + hidden_bias, 0)
    return values @ kernel + bias


def test_loss_agrees_with_algorithm_1_in_numpy():
    gamma, lambda_, beta, beta_nest = 0.5, 7, 3, 11
    model = small(
        "nested_vae",
        networks=linear_networks(5),
        outer_weight=gamma,
        nested_weight=lambda_,
        latent_kl_weight=beta,
        content_kl_weight=beta_nest,
    )
    outer_noise = layers.Sampling(seed=0)(tf.zeros((4, 3, 10))).numpy()
    nested_noise = layers.Sampling(model.nested.seed)(tf.zeros((4, 3, 8))).numpy()

    reconstruction = outer_kl = error = nested_kl = 0
    all_means = []
    for group, present in enumerate(MASK):
        pixels = (IMAGES[group, present].reshape(-1, 360) - 128.0) / 64
        means, variances = reference.moments(pixels @ model.encoder.get_weights()[0])
        samples = means + np.sqrt(variances) * outer_noise[group, present]
        reconstruction -= stats.norm.logpdf(pixels, samples @ model.decoder.get_weights()[0]).sum()
        outer_kl += reference.kl(means, variances)
        all_means += list(means)
        for i, j in itertools.permutations(range(len(means)), 2):
            mean, variance = reference.moments(perceptron(model.nested.encoder, means[i]))
            sample = mean + np.sqrt(variance) * nested_noise[group, i]
            partners = len(means) - 1
            error += ((perceptron(model.nested.decoder, sample) - means[j]) ** 2).sum() / partners
            nested_kl += reference.kl(mean, variance) / partners

    model.compile()
    logs = model.test_on_batch(BATCH, return_dict=True)
    loss = gamma * (reconstruction + beta * outer_kl) + lambda_ * (error + beta_nest * nested_kl)
    expected = {
        "reconstruction": reconstruction / 4,
        "latent_kl": outer_kl / 4,
        "nested_error": error / 4,
        "content_kl": nested_kl / 4,
        "latent_spread": np.var(all_means, axis=0).mean() ** 0.5,
        "loss": loss / 4,
    }
    assert logs == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("training", "reaches_outer"), [("joint", True), ("detached", False)])
def test_only_joint_training_lets_the_nested_loss_reach_the_outer_vae(training, reaches_outer):
    model = small("nested_vae", outer_weight=0.0, nested_training=training)
    with tf.GradientTape() as tape:
        model(BATCH, training=True)
        loss = sum(model.losses)
    firsts = [model.encoder.trainable_weights[0], model.nested.trainable_weights[0]]
    outer, nested = (np.abs(gradient).max() for gradient in tape.gradient(loss, firsts))
    assert (outer > 0, nested > 0) == (reaches_outer, True)


def test_single_images_are_refused_rather_than_leave_the_nested_vae_untrained():
    with pytest.raises(ValueError, match="Expected pairs or larger groups"):
        small("nested_vae")(IMAGES[:, :1], training=True)


def test_the_nested_block_keeps_what_pairs_share_and_drops_the_rest():
    random = np.random.default_rng(0)
    pairs = random.normal(size=(4096, 2, 4)).astype("f4")
    pairs[:, 1, 0] = pairs[:, 0, 0]
    keras.utils.set_random_seed(0)
    codes, block = keras.Input((2, 4)), layers.NestedBlock(1, hidden=(16,), kl_weight=0.1, seed=0)
    model = keras.Model(codes, block(codes))
    model.compile(keras.optimizers.Adam(1e-2))
    model.fit(pairs, batch_size=256, epochs=15, verbose=0)
    nested = block.encode(pairs[:, 0])[:, 0]
    shared, *private = (abs(stats.pearsonr(nested, factor)[0]) for factor in pairs[:, 0].T)
    assert shared > 0.95
    assert max(private) < 0.1
