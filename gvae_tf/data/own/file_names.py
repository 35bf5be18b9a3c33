"""Reads the groups from the names of files."""

import os
import re
from collections.abc import Sequence
from typing import Any

from gvae_tf.data.own.layout import folders_of, places_of, pooled
from gvae_tf.data.own.names import Labels, Listing, Spellings, as_text, counted, listed
from gvae_tf.data.own.split_folders import Place
from gvae_tf.errors import UserError


def list_by_pattern(folder: str, pattern: str, paths: Sequence[str] | None = None) -> Listing:
    """`pattern` is searched for in each file's name. Folders tell nothing but the splits."""
    files, search = folders_of(folder, paths), re.compile(pattern).search
    places = places_of(files.values(), are_files=False, flat=True)
    spellings = {label: Spellings.in_folder(folder) for label in ("group", "domain", "view")}
    labels, stray = {}, []
    for path, parts in files.items():
        match = search(name := as_text(os.path.basename(path)))
        found = (match.groupdict("") or {"group": match[1]}) if match else {}
        if not found.get("group") or (parts and parts not in places):
            stray.append("/".join((*parts, name)))
            continue
        names: dict[str, Any] = {
            key: spellings[key].of_text(found[key], f"{folder}: the {key}") for key in found
        }
        labels[path] = Labels(**names, split=places.get(parts, Place(())).split)
    if not labels:
        raise UserError(
            f"--group_pattern finds no group in the names under {folder}, such as {stray[0]}."
        )
    labels, notes = pooled(labels)
    if stray:
        left_out = f"{counted(len(stray), 'file')} left out, as --group_pattern does not fit them"
        notes.append(f"{left_out} or they lie beside the splits: {listed(stray, 5)}.")
    return Listing(list(labels), list(labels.values()), notes)
