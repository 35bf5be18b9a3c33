"""Fetches a data set's original files."""

from pathlib import Path

import requests

from gvae_tf.data.built_in.source import Source
from gvae_tf.data.progress import progress_bar
from gvae_tf.errors import UserError
from gvae_tf.files import replacing

TIMEOUT_SECONDS = 30


def download(source: Source, folder: Path) -> Path:
    """Fills `folder` with whichever of the source's downloads it lacks."""
    if not source.downloads:
        raise UserError(f"This data set has no download: get {source.advice}, and give --data_dir.")
    for name, address in source.downloads.items():
        target = folder / name
        if target.exists():
            continue
        try:
            _fetch(address, target)
        except requests.RequestException as error:
            raise UserError(
                f"Could not download {address} ({type(error).__name__}): save that file as "
                f"{target}, or get {source.advice} and give its folder as --data_dir."
            ) from error
    return folder


def _fetch(address: str, target: Path) -> None:
    with requests.get(address, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        # Dead addresses often answer with a web page and no error.
        if response.headers.get("Content-Type", "").startswith("text/html"):
            raise requests.exceptions.ContentDecodingError("a web page in place of the file")
        size = int(response.headers.get("Content-Length", 0)) or None
        with (
            replacing(target) as partial,
            partial.open("wb") as file,
            progress_bar(desc=target.name, total=size, unit="B", unit_scale=True) as bar,
        ):
            for block in response.iter_content(1 << 20):
                bar.update(file.write(block))
