"""A made-up shop's catalogue."""

import csv

import numpy as np
from PIL import Image

from tests.launch.commands import command
from tests.own.files import picture

SHORT = ("--flagfile=folder.flags", "--image_size=16", "--steps=130", "--content_dims=16")
SHORT += ("--encoder_width=16", "--decoder_width=16")
# Quicker to trace than the preset's model, for what does not depend on the model.
PLAIN = ("--model=contrastive", "--optimizer=adam")


def photograph(product, number, cast=170):
    """A product is a pattern, under a cast of colour that is far stronger."""
    colour = 85 + cast * np.random.default_rng([product, number]).uniform(-0.5, 0.5, 3)
    return Image.fromarray(np.uint8(np.asarray(picture(product)) / 3 + colour))


def train(photos, run_dir, *arguments):
    return command(
        "launch.train", *SHORT, f"--data_dir={photos}", f"--run_dir={run_dir}", *arguments
    )


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
