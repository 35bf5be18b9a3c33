"""The exported `encoder` in turns with Keras's `predict` on the same function."""

import functools
import statistics
import tempfile
from collections.abc import Iterator

import keras
import numpy as np
import tensorflow as tf

from benchmarks.measuring import median_seconds, table
from gvae_tf.models import MODELS, GroupModel
from gvae_tf.serving import add_version

TURNS, REPEATS = 5, 15


class Encoding(keras.Model):
    """Our models' own `predict` gives the terms of the loss, which takes the decoder too."""

    def __init__(self, model: GroupModel) -> None:
        super().__init__()
        self.model = model

    def call(self, images: tf.Tensor) -> dict[str, tf.Tensor]:
        return self.model.encode(images)._asdict()


def measure() -> str:
    header = "model", "batch", "export", "`predict`", "`predict_on_batch`"
    return table(header, [row for name in ("gvae", "contrastive_gvae") for row in _rows(name)])


def _rows(name: str) -> Iterator[list[str]]:
    model = MODELS[name]((64, 64, 3))
    with tempfile.TemporaryDirectory() as folder:
        loaded = tf.saved_model.load(str(add_version(model, folder)))
    encoding = Encoding(model)
    ways = (
        lambda images: [
            c.numpy() for c in loaded.signatures["encoder"](tf.constant(images)).values()
        ],
        lambda images: encoding.predict(images, len(images), verbose=0),
        encoding.predict_on_batch,
    )
    for batch in (1, 64):
        images = np.random.default_rng(0).integers(256, size=(batch, 64, 64, 3), dtype=np.uint8)
        calls = [functools.partial(way, images) for way in ways]
        turns = [[median_seconds(call, REPEATS) for call in calls] for _ in range(TURNS)]
        seconds = map(statistics.median, zip(*turns, strict=True))
        yield [f"`{name}`", str(batch), *(f"{s * 1e3:.2f} ms, {batch / s:,.0f}/s" for s in seconds)]
