"""A user's folder, or CSV file, as a data set."""

import hashlib
import os
import sys
from pathlib import Path

from gvae_tf.data.own.catalogue import list_table
from gvae_tf.data.own.collection import Collection, check_several
from gvae_tf.data.own.layout import list_folder, list_named
from gvae_tf.data.own.media import MediaReader, unreadable_note
from gvae_tf.data.own.names import MOST_LISTED, Labels, Listing, as_text, counted
from gvae_tf.data.own.store import cached_store, write_store
from gvae_tf.data.resize import height_and_width
from gvae_tf.errors import UserError

TABLES = (".csv", ".tsv", ".txt")


def list_files(location: str, group_depth: int | None) -> Listing:
    if os.path.isdir(location):
        return list_folder(location, group_depth)
    if not os.path.exists(location):
        raise UserError(f"{location} does not exist: give the folder or CSV file where it is now.")
    if not location.lower().endswith(TABLES):
        raise UserError(
            f"{location} is neither a folder nor a CSV file: unpack it, or save as CSV."
        )
    return list_table(location)


def list_gallery(location: str, group_depth: int | None) -> Listing:
    """Of a folder with a folder or a file for each name, a CSV file, or one picture or video."""
    if os.path.isdir(location):
        return list_named(location, group_depth)
    if os.path.isfile(location) and not location.lower().endswith(TABLES):
        return Listing([location], [Labels(as_text(Path(location).stem))], [])
    return list_files(location, group_depth)


def from_files(
    data_dir: str | os.PathLike[str] | None,
    image_size: str | int = 64,
    channels: int | None = None,
    group_depth: int | None = None,
    frame_step: int | None = None,
) -> Collection:
    if data_dir is None:
        raise UserError(
            "--data_dir is missing: give a folder of pictures or videos, or a CSV file."
        )
    location, size = os.path.abspath(data_dir), height_and_width(image_size)
    listing, step = list_files(location, group_depth), frame_step or 1
    check_several({labels.group for labels in listing.labels})

    def write(folder: Path) -> None:
        print(
            f"Preparing {counted(len(listing.paths), 'file')}, once.", file=sys.stderr, flush=True
        )
        reader = MediaReader(listing.paths, size, step)
        examples = ((pixels, listing.labels[index]) for index, _, pixels in reader)
        write_store(folder, examples, lambda: _report(reader.unreadable, location, folder))

    store = cached_store((location, size, step), _state(listing), write)
    collection = Collection("folder", store, channels)
    collection.notes += listing.notes
    return collection


def _state(listing: Listing) -> str:
    """Changes with any file or label. Unlike the time of modification, ctime cannot be set back."""
    digest = hashlib.sha256()
    for path, labels in zip(listing.paths, listing.labels, strict=True):
        status = os.stat(path) if os.path.exists(path) else None
        stamp = status and (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        digest.update(ascii((path, *labels, stamp)).encode())
    return digest.hexdigest()[:16]


def _report(unreadable: list[str], location: str, folder: Path) -> list[str]:
    base = location if os.path.isdir(location) else os.path.dirname(location)
    names = [as_text(os.path.relpath(path, base)) for path in unreadable]
    if len(names) <= MOST_LISTED:
        return [unreadable_note(names)] if names else []
    (folder / "unreadable.txt").write_text("\n".join(names) + "\n", encoding="utf-8")
    return [f"{unreadable_note(names, MOST_LISTED)} {folder / 'unreadable.txt'} lists them all."]
