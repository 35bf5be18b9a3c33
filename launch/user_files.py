"""What the commands share that work with a trained model and users' files."""

import os
import sys
from collections.abc import Sequence

from absl import flags

from launch.flag_types import Parser, define
from launch.run_flags.training import RUN_DIR

# Kept as it is typed, since the results name the files.
INPUT = Parser(
    lambda text: os.path.expanduser(text) if os.path.exists(os.path.expanduser(text)) else None,
    "a file or a folder, but there is nothing at that path",
)


def run_flag(values: flags.FlagValues) -> None:
    define(values, "run_dir", RUN_DIR, None, "The directory that launch.train made.", required=True)


def check_output(output: str, inputs: Sequence[str], header: bytes = b"") -> None:
    """Refuses to write over an input, or over a CSV file that does not begin with our `header`."""
    if not os.path.isfile(output):
        return
    with open(output, "rb") as file:
        start = file.read(len(header))
    foreign = output.lower().endswith(".csv") and start not in (header, b"")
    if foreign or any(os.path.exists(path) and os.path.samefile(output, path) for path in inputs):
        raise flags.Error(f"Writing {output} would destroy a file of yours: give another --output.")


def report_unreadable(paths: Sequence[str]) -> None:
    from gvae_tf.data.own.media import unreadable_note

    if paths:
        print(unreadable_note(paths), file=sys.stderr)
