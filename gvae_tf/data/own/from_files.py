"""A user's folder, or CSV file, as a data set."""

import collections
import contextlib
import heapq
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config.data import Folder
from gvae_tf.config.layout import Layout
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.own.boxes import file_of
from gvae_tf.data.own.catalogue import list_table
from gvae_tf.data.own.file_names import list_by_pattern
from gvae_tf.data.own.layout import list_folder, list_named
from gvae_tf.data.own.media import MediaReader, is_video, some_shapes, unreadable_note
from gvae_tf.data.own.names import MOST_LISTED, Labels, Listing, as_text, check_several, counted
from gvae_tf.data.resize import height_and_width
from gvae_tf.data.store import Examples, Store, cached_store, stamp, write_store
from gvae_tf.errors import UserError

TABLES = (".csv", ".tsv", ".txt")
SPANS = "spans.npy"  # In a store: each file's stamp, first row and end.


def is_table(location: str) -> bool:
    return location.lower().endswith(TABLES) and os.path.isfile(location)


def list_files(location: str, layout: Layout) -> Listing:
    if os.path.isdir(location):
        if layout.group_pattern:
            return list_by_pattern(location, layout.group_pattern)
        return list_folder(location, layout.group_depth)
    if not os.path.exists(location):
        raise UserError(f"{location} does not exist: give the folder or CSV file where it is now.")
    if not location.lower().endswith(TABLES):
        raise UserError(
            f"{location} is neither a folder nor a CSV file: unpack it, or save as CSV."
        )
    return list_table(location, layout.headers)


def list_gallery(location: str, layout: Layout) -> Listing:
    """Of a folder with a folder or a file for each name, a CSV file, or one picture or video."""
    if os.path.isdir(location):
        return list_under(location, layout)
    if os.path.isfile(location) and not location.lower().endswith(TABLES):
        if layout.group_pattern:
            return list_by_pattern(os.path.dirname(location), layout.group_pattern, [location])
        return Listing([location], [Labels(as_text(Path(location).stem))], [])
    return list_files(location, layout)


def list_under(folder: str, layout: Layout, paths: Sequence[str] | None = None) -> Listing:
    """As a gallery. `paths` take the place of the files that are there now."""
    if layout.group_pattern:
        return list_by_pattern(folder, layout.group_pattern, paths)
    return list_named(folder, layout.group_depth, paths)


def training_class_sizes(location: str, layout: Layout) -> list[int]:
    """Roughly, since it opens no picture and holds out no group. Empty if there are videos."""
    listing = list_files(os.path.abspath(location), layout)
    if any(map(is_video, listing.paths)):
        return []
    groups = (labels.group for labels in listing.labels if labels.split in ("", "train"))
    return [*collections.Counter(groups).values()]


def from_files(data_dir: str | os.PathLike[str] | None, options: Folder) -> Dataset:
    if data_dir is None:
        raise UserError(
            "--data_dir is missing: give a folder of pictures or videos, or a CSV file."
        )
    listing = list_files(location := os.path.abspath(data_dir), options)
    size = height_and_width(options.image_size, some_shapes(listing.paths))
    store = store_files(location, listing, size, options.frame_step or 1)
    return Dataset("folder", store, options.channels, listing.notes)


def store_files(
    location: str, listing: Listing, size: tuple[int, int], step: int, kind: str = "folder"
) -> Store:
    """Decodes only the files that the last store of this `kind` and `location` lacks."""
    check_several({labels.group for labels in listing.labels})
    stamps = np.fromiter((stamp(file_of(path), path) for path in listing.paths), np.uint64)

    def write(folder: Path, earlier: Store | None) -> None:
        spans = _spans(earlier, stamps)
        changed = [index for index, span in enumerate(spans) if not span]
        count = f"{len(changed):,} of " * (len(changed) < len(spans)) + counted(len(spans), "file")
        print(f"Preparing {count}, once.", file=sys.stderr, flush=True)
        reader = MediaReader([listing.paths[index] for index in changed], size, step)

        def examples() -> Examples:
            decoded = ((changed[at], pixels) for at, _, pixels in reader)
            kept = ((i, earlier.rows[r]) for i, span in enumerate(spans) for r in span if earlier)
            counts = np.zeros_like(stamps)
            for index, pixels in heapq.merge(kept, decoded, key=lambda pair: pair[0]):
                counts[index] += 1
                yield pixels, listing.labels[index].by_name()
            # Damaged files are read again, so that they are named again.
            damaged, ends = set(reader.unreadable), np.cumsum(counts)
            sound = [path not in damaged for path in listing.paths]
            np.save(folder / SPANS, np.column_stack([stamps, ends - counts, ends])[sound])

        write_store(folder, examples(), lambda: _report(reader.unreadable, location, folder))

    state = zip(map(int, stamps), listing.labels, strict=True)
    return cached_store((kind, location, size, step), state, write)


def _spans(earlier: Store | None, stamps: NDArray[np.uint64]) -> list[range]:
    """Each file's rows in the `earlier` store: none if it is new or has changed."""
    spans, none = {}, range(0)
    with contextlib.suppress(OSError, ValueError, EOFError):
        stored = np.load(earlier.folder / SPANS) if earlier else []
        spans = {mark: range(start, end) for mark, start, end in stored}
    return [spans.get(mark, none) for mark in stamps]


def _report(unreadable: list[str], location: str, folder: Path) -> list[str]:
    base = location if os.path.isdir(location) else os.path.dirname(location)
    names = [as_text(os.path.relpath(path, base)) for path in unreadable]
    if len(names) <= MOST_LISTED:
        return [unreadable_note(names)] if names else []
    (folder / "unreadable.txt").write_text("\n".join(names) + "\n", encoding="utf-8")
    return [f"{unreadable_note(names, MOST_LISTED)} {folder / 'unreadable.txt'} lists them all."]
