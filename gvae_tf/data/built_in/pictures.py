"""Opens picture files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gvae_tf.data.resize import fit_all
from gvae_tf.errors import UserError


def open_picture(path: Path, mode: str) -> Image.Image:
    try:
        with Image.open(path) as picture:
            return picture.convert(mode)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} is not a readable picture: fetch it again.") from error


def read_pictures(paths: Iterable[Path], image_shape: tuple[int, int, int]) -> NDArray[np.uint8]:
    mode = "L" if image_shape[-1] == 1 else "RGB"
    return fit_all([np.asarray(open_picture(path, mode)) for path in paths], image_shape)
