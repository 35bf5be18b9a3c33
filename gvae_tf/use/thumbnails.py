"""Small pictures of users' files, to go inside a page."""

import base64
import collections
import contextlib
import io
from collections.abc import Iterable

from PIL import Image

from gvae_tf.data.own.media import frames_of
from gvae_tf.errors import UserError
from gvae_tf.threads import in_threads
from gvae_tf.use.embedding import without_frame

SIDE = 144


def thumbnails(paths: Iterable[str]) -> dict[str, str]:
    """A data address for each that can still be read. A whole video gives its first frame."""
    by_file = collections.defaultdict(set)
    for path in paths:
        by_file[without_frame(path)].add(path)
    parts = in_threads(lambda file: _of_file(file, by_file[file]), by_file)
    return {path: address for part in parts for path, address in part.items()}


def _of_file(file: str, wanted: set[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    with contextlib.suppress(OSError, UserError):
        for number, pixels in frames_of(file):
            for path in wanted & {file, f"{file}#{number}"} - found.keys():
                (picture := Image.fromarray(pixels)).thumbnail((SIDE, SIDE))
                picture.save(jpeg := io.BytesIO(), "JPEG", quality=80)
                found[path] = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
            if len(found) == len(wanted):
                break
    return found
