"""The content encoder inside a classifier, which learns new characters from two images each."""

import sys

import keras
import numpy as np

from gvae_tf import data
from gvae_tf.models import ContentEncoder

# Usage: python examples/classifier.py RUN/model.keras, of a run of sprites.flags.
encoder = ContentEncoder(keras.models.load_model(sys.argv[1]), trainable=False)
sprites = data.load("drawn_sprites", "test")
images, names = np.asarray(sprites.images), sprites.class_ids
keras.utils.set_random_seed(0)
random = np.random.default_rng(0)
known = np.concatenate([random.choice(np.flatnonzero(names == name), 2) for name in set(names)])
others = np.setdiff1d(np.arange(len(names)), known)

classifier = keras.Sequential(
    [
        keras.Input(sprites.image_shape, dtype="uint8"),
        encoder,
        keras.layers.LayerNormalization(),
        keras.layers.Dense(len(set(names)), activation="softmax"),
    ]
)
loss = "sparse_categorical_crossentropy"
classifier.compile(keras.optimizers.Adam(0.02), loss, metrics=["accuracy"])
classifier.fit(images[known], names[known], epochs=30, verbose=0)
_, accuracy = classifier.evaluate(images[others], names[others], batch_size=256, verbose=0)
print(f"It names {accuracy:.1%} of the other images; chance is {1 / len(set(names)):.1%}.")
