"""The walking, jogging and running clips of KTH actions (Schuldt, Laptev and Caputo 2004)."""

import functools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass, split_by_number
from gvae_tf.data.built_in.source import Source, by_name
from gvae_tf.data.video import grey_frames
from gvae_tf.errors import UserError

SITE = "https://www.csc.kth.se/cvap/actions"
SEQUENCES = "00sequences.txt"
VIDEO = r"(?P<video>person(?P<person>\d\d)_(?:walking|jogging|running)_d\d)"
VIDEO_FILE = VIDEO + r"_uncomp\.avi"
RANGE = r"(\d+)\s*-\s*(\d+)"


class Kth(GroupedBuilder):
    """A class is a clip: one range of frames with a person. Persons 21-25 test; 17-20 validate."""

    IMAGE_SHAPE = (64, 64, 1)
    SOURCE = Source(
        files=f"{VIDEO_FILE}|{re.escape(SEQUENCES)}",
        archives="kth|walking|jogging|running",
        advice=f"walking.zip, jogging.zip, running.zip and {SEQUENCES} from {SITE}",
        downloads={
            name: f"{SITE}/{name}"
            for name in (SEQUENCES, "walking.zip", "jogging.zip", "running.zip")
        },
    )

    def _plan(self, files: list[Path]) -> Iterator[PlannedClass]:
        ranges = read_sequences(self.SOURCE.file_named(SEQUENCES, files))
        videos = by_name(files, VIDEO_FILE)
        self._note_missing(len(videos), 300, "walking, jogging and running videos of KTH")
        if unlisted := [path.name for name, path in videos if not ranges.get(name["video"])]:
            self._note(
                f"{SEQUENCES} has no clip for {len(unlisted)} videos, such as {unlisted[0]}."
            )
        # A video's clips follow each other, so each video is decoded once.
        decode = functools.lru_cache(maxsize=1)(grey_frames)
        for name, path in videos:
            split = split_by_number(int(name["person"]), 16, 20)
            for number, span in enumerate(ranges.get(name["video"], []), start=1):
                clip = f"{name['video']}_{number}"
                yield PlannedClass(clip, split, self._read, decode, path, *span)

    def _read(
        self, decode: Callable[[Path], list[NDArray[np.uint8]]], path: Path, first: int, last: int
    ) -> Members:
        frames = decode(path)[first - 1 : last]
        if lost := last - first + 1 - len(frames):
            self._note(f"{path.name}: {lost} of the frames {first}-{last} do not decode.")
        return Members(frames)


def read_sequences(path: Path) -> dict[str, list[tuple[int, int]]]:
    """Each video's ranges of frames, counted from 1 and inclusive."""
    ranges = {}
    lines = path.read_text(encoding="utf-8-sig", errors="replace").lower().splitlines()
    for number, line in enumerate(lines, start=1):
        if entry := re.match(rf"\s*{VIDEO}\s+(?:frames)?(?P<ranges>.*)", line):
            spans = [(int(first), int(last)) for first, last in re.findall(RANGE, entry["ranges"])]
            rest = re.sub(rf"{RANGE}|\*missing\*|[\s,;]", "", entry["ranges"])
            if rest or any(not 1 <= first <= last for first, last in spans):
                raise UserError(
                    f"{path}, line {number}: write ranges as in 'frames 1-75, 152-225'."
                )
            ranges[entry["video"]] = spans
    if not ranges:
        raise UserError(f"{path} lists no video in UTF-8 text: get it again from {SITE}.")
    return ranges
