"""Characters that the package draws itself, so that the first run needs no download."""

import functools
from pathlib import Path

from gvae_tf.data.built_in.builder import GroupedBuilder, Members, PlannedClass
from gvae_tf.data.built_in.drawn_sprites.looks import Looks, cast
from gvae_tf.data.built_in.drawn_sprites.painting import paint
from gvae_tf.data.built_in.drawn_sprites.poses import POSES

SEED = 2019
CHARACTERS = {"train": 400, "validation": 50, "test": 100}


class DrawnSprites(GroupedBuilder):
    """550 drawn characters, no two alike, each in 24 poses from 4 directions."""

    VALIDATION_IS_TRAINING = False

    def _plan(self, files: list[Path]) -> list[PlannedClass]:
        splits = [split for split, count in CHARACTERS.items() for _ in range(count)]
        return [
            PlannedClass(f"{number:03}", splits[number], functools.partial(_members, looks))
            for number, looks in enumerate(cast(len(splits), SEED))
        ]


def _members(looks: Looks) -> Members:
    return Members(paint(looks), [pose.direction for pose in POSES.values()], list(POSES))
