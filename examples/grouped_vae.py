"""A grouped VAE from the layers. A group's vectors share two factors and differ in a third."""

import keras
import numpy as np
from keras.layers import Concatenate, Dense, RepeatVector

from gvae_tf import layers

keras.utils.set_random_seed(0)
random, members = np.random.default_rng(0), 5
shared, own = random.normal(size=(4096, 1, 2)), random.normal(size=(4096, members, 1))
groups = shared @ random.normal(size=(2, 20)) + own @ random.normal(size=(1, 20))

inputs = keras.Input((members, 20))
contents = layers.GaussianPosterior(2)(Dense(4)(inputs))
content = layers.MeanPooling()(contents)
transformation = layers.GaussianPosterior(1)(Dense(2, kernel_initializer="zeros")(inputs))
draws = [RepeatVector(members)(layers.Sampling()(content)), layers.Sampling()(transformation)]
redrawn = Dense(20)(Concatenate()(draws))
kl_terms = [layers.KLDivergence(warm_up_steps=200)(code) for code in (content, transformation)]
model = keras.Model(inputs, [redrawn, *kl_terms])

half_squares = lambda true, drawn: keras.ops.sum((true - drawn) ** 2, axis=(1, 2)) / 2  # noqa: E731
model.compile(keras.optimizers.Adam(0.01), loss=[half_squares, None, None])
model.fit(groups, [groups, None, None], epochs=10, verbose=0)

means = layers.distribution(keras.Model(inputs, contents)(groups)).mean().numpy()
print(f"Variance within groups: {means.var(axis=1).mean() / means.var():.1%} of the content's.")
