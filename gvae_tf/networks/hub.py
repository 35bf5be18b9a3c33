"""Finds pretrained weights, on Hugging Face's hub or in a folder."""

import sys
from collections.abc import Sequence
from pathlib import Path

from gvae_tf.config.trunks import AT_COMMIT, COMMITS
from gvae_tf.errors import UserError

WEIGHTS = "model.safetensors"
SECONDS_TO_ANSWER = 5


class UnreachableError(UserError):
    """The weights are neither in the hub's cache nor to be had now."""


def folder_with(files: Sequence[str], name: str, flag: str) -> Path:
    """`name` is the value of `flag`. A hub's files are downloaded on first use."""
    needed = " and ".join(files)
    if name not in COMMITS and not AT_COMMIT.fullmatch(name):
        if missing := [file for file in files if not Path(name, file).is_file()]:
            raise UserError(f"{name} has no {missing[0]}: give --{flag} a folder with {needed}.")
        return Path(name)
    # Most commands need no hub, and importing it takes time.
    import huggingface_hub as hub

    repository, _, commit = name.partition("@")
    commit = commit or COMMITS[name]
    cached = (hub.try_to_load_from_cache(repository, file, revision=commit) for file in files)
    try:
        if not all(isinstance(path, str) for path in cached):
            # A download would go on retrying for half a minute.
            url = hub.hf_hub_url(repository, WEIGHTS, revision=commit)
            size = hub.get_hf_file_metadata(url, timeout=SECONDS_TO_ANSWER).size or 0
            print(f"Downloading {repository} ({size / 1e6:,.0f} MB), once.", file=sys.stderr)
        paths = [hub.hf_hub_download(repository, file, revision=commit) for file in files]
    except MemoryError:
        raise
    # The hub's client passes on the errors of its own libraries, which share no base class.
    except Exception as error:
        raise UnreachableError(
            f"{repository} could not be downloaded ({type(error).__name__}): check the name and "
            f"the network, or give --{flag} a folder with its {needed}."
        ) from error
    return Path(paths[0]).parent
