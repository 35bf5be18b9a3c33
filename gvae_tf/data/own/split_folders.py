"""Tells the folders that stand for splits from those that stand for subjects."""

import collections
import re
from collections.abc import Collection
from typing import NamedTuple

from gvae_tf.data.own.names import SPLIT_NAMES

Parts = tuple[str, ...]

WORDS = SPLIT_NAMES | {
    "trainval": "train",
    **dict.fromkeys(("eval", "evaluation"), "validation"),
    **dict.fromkeys(("tests", "holdout", "heldout", "query", "probe", "gallery"), "test"),
}
# A word ends where the letters do or a capital begins, as in seg_train, train2017 and TrainSet.
WORD = re.compile(
    rf"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))(?i:({'|'.join(WORDS)})(?:set|data|images|imgs)?)"
    r"(?:(?![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
)
# More folders than these, such as Train001 to Test036, are subjects.
MOST_SPLITS, MOST_BESIDE = 6, 3


class Place(NamedTuple):
    """A path less its split folders."""

    parts: Parts
    split: str = ""


def without_splits(paths: Collection[Parts], are_files: bool, flat: bool) -> dict[Parts, Place]:
    """What lies beside the splits at the top, such as unlabelled pictures, is left out.

    Args:
        are_files: whether the last part of each path names a file.
        flat: whether splits at the top may have other folders beside them and none within.
    """
    inside: dict[Parts, set[str]] = collections.defaultdict(set)
    for path in paths:
        for depth, name in enumerate(path):
            inside[path[:depth]].add(name)
    found: dict[Parts, Place] = {}
    for parent, names in inside.items():
        folders = [name for name in names if not are_files or (*parent, name) in inside]
        filled = {name for name in folders if (*parent, name) in inside}
        splits = _splits_among(folders, filled, flat or bool(parent))
        found |= {(*parent, name): place for name, place in splits.items()}
    known = {path[-1]: place for path, place in found.items() if not place.parts}
    for parent, (name, *more) in inside.items():
        if more or not parent:
            continue
        # A subject that has only one of the splits, or a split wrapped in its own name.
        if parent not in found and name in known:
            found[*parent, name] = known[name]
        elif parent in found and (*parent, name) in inside and _parsed(name):
            found[*parent, name] = Place((), found[parent].split)
    split_at_top = any(len(path) == 1 and not place.parts for path, place in found.items())
    places = {
        path: _place(path, found)
        for path in paths
        if not (split_at_top and path and path[:1] not in found)
    }
    moved = _filed_deeper(set(places.values()))
    return {path: Place(moved.get(parts, parts), split) for path, (parts, split) in places.items()}


def _filed_deeper(places: set[Place]) -> dict[Parts, Parts]:
    """One split may have Vegetables/Leek where another has Vegetables/Onion/Leek. They are one if
    no split has a second Leek. This gives the shorter path for the longer."""
    by_name = collections.defaultdict(list)
    for place in places:
        if place.split and place.parts:
            by_name[place.parts[-1]].append(place)
    moved: dict[Parts, Parts] = {}
    for alike in by_name.values():
        if len({place.split for place in alike}) == len(alike):
            shortest = min((place.parts for place in alike), key=lambda parts: (len(parts), parts))
            moved |= {parts: shortest for parts, _ in alike if set(shortest) < set(parts)}
    return moved


def _place(path: Parts, found: dict[Parts, Place]) -> Place:
    steps = [found.get(path[: depth + 1], Place((name,))) for depth, name in enumerate(path)]
    split = next((step.split for step in steps if step.split), "")
    return Place(tuple(part for step in steps for part in step.parts), split)


def _parsed(name: str) -> tuple[str, str] | None:
    """The word for a split in a folder's name, and the rest."""
    if not (match := WORD.search(name)):
        return None
    return match[1].lower(), (name[: match.start()] + name[match.end() :]).strip(" _-.")


def _splits_among(folders: list[str], filled: set[str], flat: bool) -> dict[str, Place]:
    """One word is no evidence: bullet_train, test_tube and Val Kilmer are subjects. It takes two
    names that differ in that word alone, or few folders, which are `filled` with groups."""
    named = {name: parsed for name in folders if (parsed := _parsed(name))}
    words = collections.defaultdict(set)
    for word, rest in named.values():
        words[rest].add(word)
    paired = {
        rest
        for rest, kinds in words.items()
        if len(kinds) > 1 and {WORDS[word] for word in kinds} != {"validation"}
    }
    if sum(any(map(str.isalpha, rest)) for rest in paired) > 1:
        # As in cat_train, cat_test, dog_train and dog_test.
        return {name: Place((rest,), WORDS[word]) for name, (word, rest) in named.items() if rest}
    splits, beside = {WORDS[word] for word, _ in named.values()}, len(folders) - len(named)
    if filled & named.keys():
        are_splits = paired or (splits > {"train"} and beside <= MOST_BESIDE)
    else:
        are_splits = paired and beside <= MOST_BESIDE * flat
    if not are_splits or len(named) > MOST_SPLITS:
        return {}
    return {name: Place((), WORDS[word]) for name, (word, _) in named.items()}
