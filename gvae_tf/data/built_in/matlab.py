"""Reads MATLAB files."""

import contextlib
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import scipy.io
from numpy.typing import NDArray

from gvae_tf.errors import UserError


@contextlib.contextmanager
def reading(path: Path) -> Iterator[None]:
    """Names the file in place of whatever a reader makes of a wrong or broken one."""
    try:
        yield
    except (OSError, LookupError, ValueError, zlib.error, scipy.io.matlab.MatReadError) as error:
        raise UserError(
            f"{path} is damaged, or not this data set's file: fetch it again."
        ) from error


def read_arrays(path: Path, *names: str) -> list[NDArray[Any]]:
    """Numeric variables with MATLAB's order of axes, from a file of any version."""
    with reading(path):
        if h5py.is_hdf5(path):
            with h5py.File(path) as file:
                return [file[name][()].T for name in names]
        variables = scipy.io.loadmat(path, variable_names=names)
        return [variables[name] for name in names]
