"""Arrays or a `tf.data.Dataset`, of images or of vectors, as a data set."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from gvae_tf.data.own.collection import Collection
from gvae_tf.data.own.examples import as_example, example_shape, rows_of
from gvae_tf.data.own.names import FROM_PYTHON, Labels, Spellings
from gvae_tf.data.own.store import Store, prepared_root, write_store
from gvae_tf.errors import UserError


def from_arrays(
    examples: Any, groups: Any, image_size: str | int | None, channels: int | None
) -> Collection:
    """Without an `image_size`, images take the first one's shape, scaled down to 64 if larger."""
    pairs = _pairs(examples, groups)
    first = next(pairs, None)
    if first is None:
        raise UserError("There are no examples: give some of two groups or more.")
    shape = example_shape(first[0], image_size)
    spellings = Spellings(FROM_PYTHON)
    labelled = (
        (as_example(example, shape, f"Example {index}"), Labels(spellings.of_value(group)))
        for index, (example, group) in enumerate(itertools.chain([first], pairs))
    )
    with tempfile.TemporaryDirectory(dir=prepared_root(), ignore_cleanup_errors=True) as folder:
        write_store(Path(folder), labelled)
        # The open file outlives its name, so its space is freed however the process ends.
        return Collection("arrays", Store(Path(folder)), channels)


def _pairs(examples: Any, groups: Any) -> Iterator[tuple[Any, Any]]:
    if groups is None:
        for pair in rows_of(examples):
            if not isinstance(pair, tuple) or len(pair) != 2 or isinstance(pair[0], Mapping):
                raise UserError("Give groups, or a data set of (example, group) pairs.")
            yield pair
    elif len(examples) != len(groups):
        raise UserError(
            f"There are {len(examples):,} examples but {len(groups):,} groups: give one each."
        )
    else:
        yield from zip(rows_of(examples), rows_of(groups), strict=True)
