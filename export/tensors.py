"""The clients' inputs and faults, whatever the protocol."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
TIMEOUT_SECONDS = 60


class ServerError(OSError):
    """The server could not be reached, or refused the request."""


def as_tensor(name: str, values: Any) -> NDArray[Any]:
    """`values` in the type that the input of this name has."""
    if name.endswith("_bytes"):
        # NumPy's own strings would lose a file's closing zeros.
        return np.array(values, object)
    if name == "name":
        return np.array([one.decode() if isinstance(one, bytes) else one for one in values], object)
    if name == "mask":
        return np.asarray(values, bool)
    if "image" not in name:
        return np.asarray(values, np.float32)
    pixels = np.asarray(values)
    if pixels.dtype.kind not in "iu" or (pixels != pixels.astype(np.uint8)).any():
        raise ValueError(f"Expected {name} as whole numbers to 255. Received: {pixels.dtype}")
    return pixels.astype(np.uint8)
