"""Any data set of tensorflow-datasets, grouped by one of its features."""

import itertools
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import tensorflow_datasets as tfds
from tensorflow_datasets.core.download.download_manager import NonMatchingChecksumError

from gvae_tf.config.data import Tfds
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.own.names import Spellings
from gvae_tf.data.pixel_values import as_rgb
from gvae_tf.data.resize import SHAPES_SAMPLED, Shapes, fit_one, height_and_width
from gvae_tf.data.store import Examples, cached_store, progress_bar, write_store
from gvae_tf.data.tfds_records import prepare, records, stamps
from gvae_tf.errors import UserError

# With a namespace, TFDS would fetch and run a stranger's code.
NAME = re.compile(r"\w+(/[\w.+-]+)?(:[\d.*]+)?")


def from_tfds(data_dir: str | os.PathLike[str] | None, options: Tfds) -> Dataset:
    """Its splits are pooled, since they share their classes. `data_dir` has any manual download."""
    tfds_name = options.tfds_name
    if not NAME.fullmatch(tfds_name or ""):
        raise UserError("Give --tfds_name a data set of TFDS's catalogue, such as omniglot.")
    try:
        builder = tfds.builder(tfds_name, try_gcs=False)
    except (tfds.core.DatasetNotFoundError, ValueError, AssertionError) as error:
        raise UserError(f"TFDS has no data set {tfds_name}: check --tfds_name.") from error
    features = _leaves(builder.info.features)
    pictures = {n: f for n, f in features.items() if isinstance(f, tfds.features.Image)}
    scalars = {n: f for n, f in features.items() if f.shape == ()}
    image = _chosen(pictures, options.image_feature, "image_feature", tfds_name)
    group = _chosen(scalars, options.group_feature, "group_feature", tfds_name)
    prepare_public(builder, data_dir)

    def some_shapes() -> Shapes:
        for record in itertools.islice(records(builder, "all"), SHAPES_SAMPLED):
            yield _leaves(record)[image].shape

    size = height_and_width(options.image_size, some_shapes())
    spellings = Spellings.in_folder(str(builder.data_dir))

    def examples() -> Examples:
        for record in all_records(builder):
            values = _leaves(record)
            # TFDS marks a withheld label so.
            if isinstance(scalars[group], tfds.features.ClassLabel) and values[group] < 0:
                continue
            name = spellings.of_value(values[group])
            yield fit_one(as_rgb(values[image], image), *size), {"group": name}

    source, state = (str(builder.data_dir), image, group, size), [stamps(builder), spellings.exact]
    store = cached_store(source, state, lambda folder, _: write_store(folder, examples()))
    return Dataset("tfds", store, options.channels)


def all_records(builder: tfds.core.DatasetBuilder) -> Iterable[Any]:
    print(f"Preparing {builder.name}, once.", file=sys.stderr, flush=True)
    return progress_bar(records(builder, "all"), total=builder.info.splits.total_num_examples)


def prepare_public(
    builder: tfds.core.DatasetBuilder, data_dir: str | os.PathLike[str] | None
) -> None:
    try:
        prepare(builder, data_dir)
    except NonMatchingChecksumError as error:
        raise UserError(
            f"A download of {builder.name} is not the file that TFDS expects, as when its host has "
            f"changed it or sent an error page ({str(error).splitlines()[0].rstrip(':')}): delete "
            "it and try later, or download the pictures yourself and use --dataset=folder."
        ) from error
    except MemoryError:
        raise
    # Each builder has code of its own, and TFDS's errors share no base class.
    except Exception as error:
        cause = " ".join(str(error).split())[:1000] or type(error).__name__
        raise UserError(f"TFDS could not prepare {builder.name}: {cause}") from error


def _leaves(tree: Any, prefix: str = "") -> dict[str, Any]:
    """Nested features by their paths, as in `factors/shape`."""
    leaves: dict[str, Any] = {}
    for name, branch in tree.items():
        nested = isinstance(branch, dict | tfds.features.FeaturesDict)
        leaves |= _leaves(branch, f"{prefix}{name}/") if nested else {prefix + name: branch}
    return leaves


def _chosen(fitting: dict[str, Any], name: str | None, flag: str, dataset: str | None) -> str:
    if name is None and len(fitting) == 1:
        return next(iter(fitting))
    if name is None or name not in fitting:
        choices = ", ".join(sorted(fitting)) or "none that fits"
        raise UserError(f"Give --{flag} one of the features of {dataset}: it has {choices}.")
    return name
