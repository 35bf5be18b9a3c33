"""GVAE on vectors: the readings of machines, each of which runs under changing load."""

import keras
import numpy as np

import gvae_tf

keras.utils.set_random_seed(0)
random = np.random.default_rng(0)
machines, loads = random.normal(size=(1100, 1, 4)), random.normal(size=(1100, 5, 1))
readings = np.tanh(machines @ random.normal(size=(4, 32)) / 2) + loads * random.normal(size=32) * 2
known, new = np.split(readings.astype(np.float32), [1000])

# pixel_stddev is also the noise that the model assumes, so it is below the readings' spread.
model = gvae_tf.GVAE((32,), content_dims=4, transformation_dims=1, pixel_stddev=0.5, seed=0)
model.compile(keras.optimizers.Adam(2e-3))
model.fit(known, epochs=20, verbose=0)

codes = model.encode(new[:, 0]).content.numpy(), model.encode(new[:, 1]).content.numpy()
for name, (first, second) in {"readings": (new[:, 0], new[:, 1]), "content": codes}.items():
    nearest = np.linalg.norm(first[:, None] - second, axis=-1).argmin(axis=1)
    print(f"Of 100 new machines, {np.sum(nearest == np.arange(100))} are found by their {name}.")
