"""Writes codes for TensorBoard's embedding projector."""

import math
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from tensorboard.plugins import projector

from gvae_tf.data.own.names import as_text
from gvae_tf.evaluation.pictures import as_pillow
from gvae_tf.files import plain, write_text
from gvae_tf.use.embedding import Embedding
from gvae_tf.use.spreadsheet import name_cell, path_cell

# The projector takes a sheet of up to 8,192 pixels a side.
SIDE, MOST_POINTS = 48, 25_000


def thumbnail(image: NDArray[np.uint8]) -> Image.Image:
    return ImageOps.pad(as_pillow(image).convert("RGB"), (SIDE, SIDE))


def write_projector(folder: Path, embedding: Embedding, thumbnails: Sequence[Image.Image]) -> None:
    lines = [
        f"{path_cell(path)}\t{name_cell(os.path.basename(os.path.dirname(path)))}\n"
        for path in map(as_text, embedding.paths)
    ]
    write_text(folder / "metadata.tsv", "".join(["path\tfolder\n", *lines]))
    columns = math.ceil(len(thumbnails) ** 0.5)
    sheet = Image.new("RGB", (columns * SIDE, columns * SIDE))
    for place, picture in enumerate(thumbnails):
        sheet.paste(picture, (place % columns * SIDE, place // columns * SIDE))
    sheet.save(folder / "thumbnails.png")
    config = projector.ProjectorConfig()
    for name, code in embedding.codes.items():
        np.savetxt(folder / f"{name}.tsv", code, "%.7g", "\t")
        config.embeddings.add(
            tensor_name=f"{name} of model {embedding.model}",
            tensor_path=f"{name}.tsv",
            metadata_path="metadata.tsv",
            sprite={"image_path": "thumbnails.png", "single_image_dim": [SIDE, SIDE]},
        )
    projector.visualize_embeddings(str(plain(folder)), config)
