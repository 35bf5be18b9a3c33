import numpy as np
import pytest
import tensorflow as tf

from gvae_tf.models.ada_gvae import shared_dimensions
from tests import reference
from tests.models.small import IMAGES, linear_networks, small


def test_dimensions_below_the_middle_of_the_divergences_are_shared():
    # The divergences are 0.5, 2, 8 and log 4 + 1/32 - 1/2, whose middle is 4.25.
    first, second = [0, 0, 0, 0, 0, 0, 0, 0], [1, 2, 4, 0, 0, 0, 0, np.log(16)]
    members = tf.constant([[first, second, [99, 0, 0, 0, 0, 0, 0, 0]]] * 2, tf.float32)
    shared = shared_dimensions(members, tf.constant([[True, True, False], [True, False, False]]))
    assert shared.numpy().tolist() == [[True, True, False, True], [False] * 4]


@pytest.mark.parametrize(
    ("pooling", "pool"), [("mean", reference.average), ("product", reference.product)]
)
def test_the_kl_term_is_that_of_the_partly_pooled_posteriors(pooling, pool):
    model, pairs = small("ada_gvae", pooling=pooling, networks=linear_networks(4)), IMAGES[:, :2]
    expected = []
    for means, variances in zip(
        *reference.moments(model.posteriors(tf.constant(pairs))[0]), strict=True
    ):
        ratio = variances[0] / variances[1]
        divergence = ratio + (means[0] - means[1]) ** 2 / variances[1] - 1 - np.log(ratio)
        shared = divergence < (divergence.max() + divergence.min()) / 2
        mean, variance = pool(means, variances)
        moments = np.where(shared, mean, means), np.where(shared, variance, variances)
        expected.append(reference.kl(*moments))
    np.testing.assert_allclose(model(pairs)["content_kl"], expected, rtol=1e-4)
