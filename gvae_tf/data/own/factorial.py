"""dSprites and 3D Shapes, which hold every combination of their factors, from TFDS's builders."""

import functools
import os

import numpy as np
import tensorflow_datasets as tfds

from gvae_tf.config.data import Factorial
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.factors import combinations
from gvae_tf.data.own.from_tfds import all_records, prepare_public
from gvae_tf.data.store import Column, Examples, cached_store, write_store
from gvae_tf.data.tfds_records import stamps
from gvae_tf.errors import SettingError

LABEL = "label_"


def _open(
    name: str,
    usual_content: str,
    brightest: int,
    data_dir: str | os.PathLike[str] | None,
    options: Factorial,
) -> Dataset:
    """A class is one combination of the content's factors, and a view is one of the others. The
    classes are split as a user's own are."""
    builder = tfds.builder(name, try_gcs=False)
    factors = [key.removeprefix(LABEL) for key in builder.info.features if key.startswith(LABEL)]
    content = {one.strip() for one in (options.content_factors or usual_content).lower().split(",")}
    if not content < set(factors):
        raise SettingError(
            f"Give --content_factors some, but not all, of those of {name}: {', '.join(factors)}."
        )
    prepare_public(builder, data_dir)

    def examples() -> Examples:
        for record in all_records(builder):
            labels = {factor: f"{record[LABEL + factor]:02}" for factor in factors}
            yield record["image"] * np.uint8(255 // brightest), labels

    # One store serves every choice of the content.
    store = cached_store(name, stamps(builder), lambda folder, _: write_store(folder, examples()))
    for label, chosen in (("group", content), ("view", set(factors) - content)):
        store.columns[label] = _combined({one: store.columns[one] for one in sorted(chosen)})
    return Dataset(name, store, None)


def _combined(columns: dict[str, Column]) -> Column:
    ids = combinations(*(column.ids for column in columns.values()))
    _, rows = np.unique(ids, return_index=True)
    parts = ([f"{name}={v}" for v in one.names[one.ids[rows]]] for name, one in columns.items())
    return Column(np.array([*map(" ".join, zip(*parts, strict=True))]), ids)


# TFDS leaves the pixels of dSprites at 0 and 1.
dsprites = functools.partial(_open, "dsprites", "shape,scale", 1)
shapes3d = functools.partial(_open, "shapes3d", "shape,scale,object_hue", 255)
