"""A run's own copy of its trunk as it came, for the baseline and for a head that prefers it."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gvae_tf.errors import UserError
from gvae_tf.files import DAMAGED_ARCHIVE, replacing
from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.inventory import named_variables
from gvae_tf.networks.pretrained import Architecture

SIZES = ("grid", "width", "depth", "heads", "frozen_blocks")


def save_untuned(trunk: Dinov2, path: Path) -> None:
    arrays: dict[str, Any] = {name: one.numpy() for name, one in named_variables(trunk).items()}
    sizes = {name: trunk.get_config()[name] for name in SIZES}
    with replacing(path) as partial:
        np.savez(partial, sizes=json.dumps(sizes), **arrays)


def load_untuned(path: Path) -> Dinov2:
    with _opened(path) as stored:
        trunk = Dinov2(**json.loads(str(stored["sizes"])))
        for name, variable in named_variables(trunk).items():
            variable.assign(stored[name])
    return trunk


def architecture_of(path: Path) -> Architecture:
    with _opened(path) as stored:
        sizes = json.loads(str(stored["sizes"]))
    return Architecture("dinov2", sizes["width"], sizes["depth"], sizes["heads"])


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file, np.load(file) as stored:
            yield stored
    except DAMAGED_ARCHIVE as error:
        raise UserError(f"{path} is missing or damaged: put back a copy of it.") from error
