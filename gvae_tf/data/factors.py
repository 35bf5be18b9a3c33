"""The factors that pictures are made from, as numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.grouped_images import GroupedImages

CLASS = "class"
# A column with more values is cut into ranges if it holds numbers, and else is taken for names.
MOST_VALUES, RANGES = 100, 20

type FactorIds = dict[str, NDArray[np.int64]]


def factor_ids(data: GroupedImages) -> FactorIds:
    """Each picture's value of each factor that varies, numbered from 0.

    They are the data's named factors. The class joins them unless one of those describes it, and
    any view and domain join them unless one of those varies within a class.
    """
    named = _numbered(dict(data.other_factors))
    firsts = data.class_starts[data.class_ids]
    of_class = [(ids == ids[firsts]).all() for ids in named.values()]
    factors = named if any(of_class) else {CLASS: data.class_ids} | named
    if all(of_class):
        factors |= _numbered({n: v for n, v in data.factors.items() if n in ("view", "domain")})
    return factors


def combinations(first: NDArray[Any], *others: NDArray[Any]) -> NDArray[np.int64]:
    """Numbers each row's combination of these ids, from 0 and in their order."""
    numbers = first.astype(np.int64)
    # One at a time, since the product of many factors' sizes would overflow.
    for ids in others or [np.zeros_like(first)]:
        _, numbers = np.unique(numbers * (int(ids.max()) + 1) + ids, return_inverse=True)
    return numbers


def _numbered(columns: dict[str, NDArray[np.str_]]) -> FactorIds:
    numbered = {name: _ids(values) for name, values in columns.items()}
    return {name: ids for name, ids in numbered.items() if ids is not None and ids.any()}


def _ids(values: NDArray[np.str_]) -> NDArray[np.int64] | None:
    names, ids = np.unique(values, return_inverse=True)
    if len(names) <= MOST_VALUES:
        return ids
    try:
        numbers = np.where(names == "", "nan", names).astype(float)[ids]
    except ValueError:
        return None
    edges = np.nanquantile(numbers, np.arange(1, RANGES) / RANGES)
    ranges = np.where(np.isnan(numbers), -1, edges.searchsorted(numbers))
    return np.unique(ranges, return_inverse=True)[1]
