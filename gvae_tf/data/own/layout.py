"""Reads the groups from the way in which a folder is laid out."""

import collections
import functools
import os
import re
from collections.abc import Iterable, Mapping, Sequence

from gvae_tf.data.own.media import find_media, is_video
from gvae_tf.data.own.names import Labels, Listing, Spellings, as_text, counted, listed
from gvae_tf.data.own.split_folders import Parts, Place, without_splits
from gvae_tf.errors import UserError

ADVICE = "put each group's pictures in a folder of its own, or give a CSV file of path and group"
CAMERA_NAME = re.compile(r"(img|dsc[fn]?|pxl|vid|mvi|gopr)[_-]?\d", re.IGNORECASE)


def list_folder(folder: str, group_depth: int | None) -> Listing:
    """A group is a video, or the pictures under a folder `group_depth` deep. Not counted in that
    depth are a folder that wraps all else, and folders named as splits."""
    files = folders_of(folder)
    clips = {path: (*parts, _name(path)) for path, parts in files.items() if is_video(path)}
    pictures = {path: parts for path, parts in files.items() if parts and path not in clips}
    if not clips and not pictures:
        raise UserError(f"{folder} holds pictures but no folder of them: {ADVICE}.")
    if len(clips) == len(pictures):
        raise UserError(
            f"{folder} holds as many videos as pictures: keep one kind there, "
            "or give a CSV file of path and group."
        )
    keys = max(clips, pictures, key=len)
    places = places_of(keys.values(), are_files=keys is clips, flat=group_depth is None)
    places = {key: place for key, place in places.items() if place.parts}
    if not places:
        raise UserError(f"{folder} holds splits with no folder of pictures in them: {ADVICE}.")
    if keys is not clips:
        group_depth = group_depth or _depth_of_groups(folder, pictures, places)
    labels, notes = pooled(_labels(folder, places, group_depth))
    kind = "clips" if keys is clips else "pictures in a group's folder"
    if any(place.split for place in places.values()):
        kind += " within a split"
    by_path = {path: labels[key] for path, key in keys.items() if key in labels}
    return _listing(files, by_path, kind, notes)


def list_named(folder: str, group_depth: int | None, paths: Sequence[str] | None = None) -> Listing:
    """A gallery is laid out as for training. But pictures and videos count alike, a file outside
    any group's folder is named after itself, and splits mean nothing."""
    files = folders_of(folder, paths)
    places = places_of(files.values(), are_files=False, flat=False)
    if min(map(len, places)) > 1 and not any(place.parts for place in places.values()):
        # The folder that holds the splits may be a name, and not a wrapper.
        files = {path: parts[:-1] for path, parts in files.items()}
        places = places_of(files.values(), are_files=False, flat=False)
    if len({place.parts[:1] for place in places.values()}) == 1 and not group_depth:
        places = _one_name_or_many(folder, files, places)
    in_folders = {key: place for key, place in places.items() if place.parts}
    depth = group_depth or _depth_of_groups(folder, files, in_folders)
    named = {}
    for path, parts in files.items():
        place = places.get(parts)
        if place and place.parts:
            named[path] = place
        # Loose in a split, beside groups that have folders, it is unlabelled.
        elif place and not (place.split and in_folders):
            named[path] = Place((os.path.splitext(_name(path))[0],))
    labels = {path: Labels(label.group) for path, label in _labels(folder, named, depth).items()}
    return _listing(files, labels, "files in a name's folder within a split", [])


def folders_of(folder: str, paths: Sequence[str] | None = None) -> dict[str, Parts]:
    """The folders under which each file lies, in one tuple for all the files that share them.
    `paths` take the place of the files that are there now."""
    start = len(os.path.join(folder, ""))

    @functools.cache
    def parts(inner: str) -> Parts:
        return tuple(as_text(part) for part in inner.split(os.sep) if part)

    files = {
        path: parts(path[start:].rpartition(os.sep)[0]) for path in paths or find_media(folder)
    }
    if not files:
        raise UserError(f"{folder} holds no picture or video: {ADVICE}.")
    return files


def _name(path: str) -> str:
    return as_text(os.path.basename(path))


def places_of(keys: Iterable[Parts], are_files: bool, flat: bool) -> dict[Parts, Place]:
    """Each key less its wrapping folders and split folders."""
    inner = {key: key for key in keys}
    while len({parts[:1] for parts in inner.values()}) == 1:
        deeper = sum(len(parts) > 1 for parts in inner.values())
        if deeper < min(len(inner), 2):
            break
        inner = {key: parts[1:] for key, parts in inner.items()}
    places = without_splits(inner.values(), are_files, flat)
    return {key: places[parts] for key, parts in inner.items() if parts in places}


def _one_name_or_many(
    folder: str, files: dict[str, Parts], places: dict[Parts, Place]
) -> dict[Parts, Place]:
    """For a gallery that is one folder: of one subject, or wrapping a picture for each name."""
    key = min(places, key=len)
    if len(places[key].parts) != 1 or places[key].split:
        return places
    name, outer = key[-1].casefold(), os.path.abspath(os.path.join(folder, *key[:-1]))
    # Unpacking an archive leaves a folder within one of the same name.
    if name == _name(outer).casefold():
        return {key: Place(place.parts[1:]) for key, place in places.items()}
    own = [_name(path).casefold() for path, parts in files.items() if parts == key]
    if all(file.startswith(name) or CAMERA_NAME.match(file) for file in own):
        return places
    raise UserError(
        f"{folder} holds only the folder {key[-1]}: give --group_depth=1 if that is one name, "
        f"or give {os.path.join(folder, *key)} as the gallery if each file in it is a name."
    )


def _labels[Key](folder: str, places: Mapping[Key, Place], depth: int | None) -> dict[Key, Labels]:
    spellings, where = Spellings.in_folder(folder), f"{folder}: the group"
    labels = {}
    for place in sorted(set(places.values())):
        labels[place] = Labels(
            spellings.of_text("/".join(place.parts[:depth]), where), split=place.split
        )
    return {key: labels[place] for key, place in places.items()}


def pooled[Key](labels: dict[Key, Labels]) -> tuple[dict[Key, Labels], list[str]]:
    """Splits are of no use if none is for training."""
    splits = {label.split for label in labels.values() if label.split}
    if not splits or "train" in splits:
        return labels, []
    note = "The split folders are pooled, as none is for training; groups are held out by name."
    return {key: label._replace(split="") for key, label in labels.items()}, [note]


def _listing(
    files: dict[str, Parts], labels: dict[str, Labels], kind: str, notes: list[str]
) -> Listing:
    if stray := ["/".join((*files[path], _name(path))) for path in files if path not in labels]:
        left_out = f"{counted(len(stray), 'file')} left out, as only {kind} count"
        notes = [*notes, f"{left_out}: {listed(stray, 5)}."]
    return Listing(list(labels), list(labels.values()), notes)


def _depth_of_groups(folder: str, files: dict[str, Parts], places: dict[Parts, Place]) -> int:
    """1, unless some folder has most of its files in several subfolders, which may be as many
    subjects. `sizes` counts the files that lie directly in each folder."""
    sizes = collections.Counter(places[key].parts for key in files.values() if key in places)
    below = collections.defaultdict(list)
    for parts, size in sizes.items():
        if len(parts) > 1:
            below[parts[:1]].append(size)
    if not any(len(inner) > 1 and sum(inner) > sizes[top] for top, inner in below.items()):
        return 1
    # The least depth that gives each number of groups.
    depths: dict[int, int] = {}
    for depth in range(1, max(map(len, sizes)) + 1):
        depths.setdefault(len({parts[:depth] for parts in sizes}), depth)
    depths.pop(1, None)
    *_, deepest = depths.values()
    if len(depths) == 1:
        return deepest
    siblings = collections.Counter(parts[: deepest - 1] for parts in sizes)
    example = min(p for p in sizes if len(p) >= deepest and siblings[p[: deepest - 1]] > 1)
    choices = [
        f"--group_depth={depth} if {'/'.join(example[:depth])} is one group ({count:,} in all)"
        for count, depth in reversed(depths.items())
    ]
    raise UserError(f"{folder} has folders within folders: give {', or '.join(choices)}.")
