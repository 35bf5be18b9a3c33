"""Reads the groups from the way in which a folder is laid out."""

import os

from gvae_tf.data.own.labels import SPLIT_NAMES, Labels, Listing
from gvae_tf.data.own.media import find_media, is_video
from gvae_tf.data.own.names import as_text, counted, listed
from gvae_tf.errors import UserError

ADVICE = "put each group's pictures in a folder of its own, or give a CSV file of path and group"


def list_folder(folder: str, group_depth: int | None) -> Listing:
    """A group is a video, or the pictures under a folder `group_depth` deep. Not counted in that
    depth are a folder that wraps all else, and folders named as splits."""
    paths = find_media(folder)
    if not paths:
        raise UserError(f"{folder} holds no picture or video: {ADVICE}.")
    names = {path: as_text(path[len(os.path.join(folder, "")) :]) for path in paths}
    videos = [path for path in paths if is_video(path)]
    pictures = [path for path in paths if not is_video(path) and os.sep in names[path]]
    if not videos and not pictures:
        raise UserError(f"{folder} holds pictures but no folder of them: {ADVICE}.")
    if len(videos) == len(pictures):
        raise UserError(
            f"{folder} holds as many videos as pictures: keep one kind there, "
            "or give a CSV file of path and group."
        )
    chosen = max(videos, pictures, key=len)
    places = _places([names[path] for path in chosen], whole_names=chosen is videos)
    if chosen is videos:
        depth = group_depth or max(map(len, places.values()))
    else:
        depth = group_depth or _depth_of_groups(folder, [place[1:] for place in places.values()])
    by_key = {
        key: Labels("/".join(place[1 : 1 + depth]), split=place[0]) for key, place in places.items()
    }
    labels = {path: by_key[_key(names[path], chosen is videos)] for path in chosen}
    labels = {path: label for path, label in labels.items() if label.group}
    notes = []
    if stray := [names[path] for path in paths if path not in labels]:
        kind = "clips" if chosen is videos else "pictures in a group's folder"
        notes = [
            f"{counted(len(stray), 'file')} left out, as only {kind} count: {listed(stray, 5)}."
        ]
    return Listing(list(labels), list(labels.values()), notes)


def _key(name: str, whole_name: bool) -> str:
    return name if whole_name else os.path.dirname(name)


def _places(names: list[str], whole_names: bool) -> dict[str, list[str]]:
    """For each clip, or each folder of pictures: its split, and then the parts of its name."""
    places = {key: key.split(os.sep) for key in {_key(name, whole_names) for name in names}}

    def tops() -> set[str]:
        return {parts[0] if parts else "" for parts in places.values()}

    while len(tops()) == 1 and min(map(len, places.values())) > 1:
        places = {key: parts[1:] for key, parts in places.items()}
    if all(top.lower() in SPLIT_NAMES for top in tops()):
        return {key: [SPLIT_NAMES[parts[0].lower()], *parts[1:]] for key, parts in places.items()}
    return {key: ["", *parts] for key, parts in places.items()}


def _depth_of_groups(folder: str, places: list[list[str]]) -> int:
    """1, unless the pictures mostly lie in several folders within each."""
    tops, shallow = {tuple(p[:1]) for p in places}, {tuple(p) for p in places if len(p) < 2}
    if 2 * len(shallow) < len(tops) < len({tuple(place[:2]) for place in places}):
        outer, inner, *_ = min(place for place in places if len(place) > 1)
        raise UserError(
            f"{folder} has folders within folders: give --group_depth=1 if {outer} is one group, "
            f"or --group_depth=2 if {outer}/{inner} is."
        )
    return 1
