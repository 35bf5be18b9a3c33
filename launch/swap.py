"""Redraws pictures in other poses: as a matrix, as an animation, or as a file for each swap."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from absl import flags

from gvae_tf.config.kinds import NAME, SWITCH, Kind, number, whole_number
from launch.command import check_output, report_notes, run_command
from launch.flag_types import INPUT, Flags, output_file

if TYPE_CHECKING:
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.posing import Posing

MOST_STILLS, MOST_FRAMES = 12, 200
SLASHES = ("/", os.sep)
OUTPUT = Kind(
    output_file(".png", ".jpg", ".gif", *SLASHES).convert,
    "a file name that ends in .png or .jpg or .gif, or a folder's that ends in /",
)
AMOUNT = number(lambda value: abs(value) <= 10, "a number from -10 to 10")


def swap_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    sources = "pictures, videos or folders, with commas"
    values.add("content", INPUT, f"What to show: {sources}.", required=True, several=True)
    values.add("one_subject", SWITCH, "All of --content shows one subject: draws that once.")
    values.add("transformation", INPUT, f"How: {sources}. Default: as --content.", several=True)
    values.add("view", NAME, "Or how: views of the training data, with commas.", several=True)
    values.add("axis", whole_number(1, 65536), "Or how: along the report's axis of this number.")
    values.add("amounts", AMOUNT, "For --axis, in s.d. Default: -2 to 2 by halves.", several=True)
    values.add("output", OUTPUT, "A .gif is animated. DIR/ gets a file for each.", "swaps.png")
    values.add("interpolate", SWITCH, "Glides from one content to another.")
    return values


def main(values: Flags) -> None:
    from gvae_tf.use import TrainedModel

    _check_together(values)
    model = TrainedModel(values.run_dir)
    model.check_swaps()
    (_write_files if values.output.endswith(SLASHES) else _write_drawing)(model, values)
    if doubt := model.doubt_on_swaps():
        print(doubt, file=sys.stderr)


def _check_together(values: Flags) -> None:
    if sum(map(bool, (values.transformation, values.view, values.axis))) > 1:
        raise flags.Error("Give only one of --transformation, --view and --axis.")
    if values.amounts and not values.axis:
        raise flags.Error("--amounts are along an axis: give --axis.")
    if max(len(values.view or ()), len(values.amounts or ())) > MOST_FRAMES:
        raise flags.Error(f"Give at most {MOST_FRAMES} views or amounts.")
    others = values.view or values.axis or values.one_subject or values.output.endswith(SLASHES)
    if values.interpolate and others:
        raise flags.Error("--interpolate takes only --content, --transformation and a file's name.")


def _write_drawing(model: TrainedModel, values: Flags) -> None:
    from gvae_tf.data.own.media import is_video
    from gvae_tf.use.augmenting import MOST_OF_A_SUBJECT
    from gvae_tf.use.drawings import morphing, moving, save_drawing

    sources = values.content, values.transformation or values.content
    content_files, pose_files = (model.inputs(source).paths for source in sources)
    check_output(values.output, content_files + pose_files)
    animated = values.output.lower().endswith(".gif")
    filmed = animated and not values.interpolate and all(map(is_video, pose_files))
    _, contents = _spread(
        model, content_files, MOST_OF_A_SUBJECT if values.one_subject else MOST_STILLS
    )
    contents = contents[None] if values.one_subject else contents
    posing = _posing(model, values, pose_files, MOST_FRAMES if filmed else MOST_STILLS)
    if values.interpolate and posing.pictures is not None:
        if animated:
            save_drawing(values.output, morphing(model.coder, contents, posing.pictures))
        else:
            save_drawing(values.output, model.interpolate(contents, posing.pictures))
    elif animated:
        glide = not filmed or posing.pictures is None
        save_drawing(values.output, moving(model.coder, contents, posing, glide))
    else:
        save_drawing(values.output, posing.grid(model.coder, contents))
    print(f"{len(contents)} contents and {len(posing.labels)} transformations: {values.output}")


def _write_files(model: TrainedModel, values: Flags) -> None:
    from gvae_tf.use.augmenting import TABLE, labelled, write_swaps

    model.check_has_pose()
    contents, given = labelled(values.content), values.transformation
    pose_files = model.inputs(given).paths if given else [*contents]
    posing = _posing(model, values, pose_files, MOST_FRAMES if given else MOST_STILLS)
    folder = Path(values.output)
    count, unreadable = write_swaps(model.coder, contents, posing, folder, values.one_subject)
    _report_unreadable(unreadable)
    print(f"{count:,} swaps in {len(posing.labels)} transformations: {folder / TABLE}")


def _posing(model: TrainedModel, values: Flags, files: list[str], most: int) -> Posing:
    from gvae_tf.evaluation.poses import AMOUNTS
    from gvae_tf.use.posing import Posing

    if values.axis:
        return Posing.along(model.coder, model.poses, values.axis, values.amounts or AMOUNTS)
    if values.view:
        return Posing.named(model.poses, values.view)
    names, pictures = _spread(model, files, most)
    return Posing.like(model.coder, pictures, names)


def _spread(model: TrainedModel, files: list[str], most: int) -> tuple[list[str], Any]:
    """At most `most` images, evenly spread over the files and their frames, and their names."""
    import numpy as np

    from gvae_tf.use.inputs import Inputs, thinned

    inputs = Inputs(thinned(files, most), model.model.image_shape, enough=most)
    names, _, images = zip(*thinned(inputs, most), strict=True)
    _report_unreadable(inputs.unreadable)
    return [*names], np.stack(images)


def _report_unreadable(paths: list[str]) -> None:
    from gvae_tf.data.own.media import unreadable_note

    report_notes([unreadable_note(paths)] if paths else [])


if __name__ == "__main__":
    run_command(__doc__, swap_flags(), main)
