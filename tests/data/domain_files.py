"""Writes small copies of MNIST and UTKFace in their real formats."""

import gzip

import numpy as np
from PIL import Image

from tests.data.pictures import save


def write_idx(path, values):
    header = np.array([2048 + values.ndim, *values.shape], ">i4").tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(header + values.astype(np.uint8).tobytes()))


def write_mnist(folder, each=30):
    """A digit is a bar to the right of the centre, as bright as 100 + 15 times its label. The
    centre's 6 x 6 pixels have a shade of the source image's own."""
    for offset, half in enumerate(("train", "t10k")):
        labels = np.tile(np.arange(10), each)
        images = np.zeros((len(labels), 28, 28))
        images[:, 12:16, 19:27] = (100 + 15 * labels)[:, None, None]
        images[:, 11:17, 11:17] = (2 * (np.arange(len(labels)) // 10) + offset)[:, None, None]
        write_idx(folder / f"{half}-images-idx3-ubyte.gz", images)
        write_idx(folder / f"{half}-labels-idx1-ubyte.gz", labels)


def face(sex, race, number):
    """Blotches of its own, with a red top if female and a green foot if Black."""
    blotches = np.random.default_rng([sex, race, number]).integers(40, 216, (16, 16, 3), np.uint8)
    image = np.array(Image.fromarray(blotches).resize((200, 200), Image.Resampling.BICUBIC))
    image[:20], image[-20:] = (255 * sex, 0, 0), (0, 255 * race, 0)
    return image


def write_faces(folder, each=14):
    for sex, race, number in np.ndindex(2, 2, each):
        name = f"{20 + number}_{sex}_{race}_201701{number:011}.jpg.chip.jpg"
        save(face(sex, race, number), folder / name)
