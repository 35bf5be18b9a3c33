"""Draws what some pictures show in the way that others appear: as a matrix, or as an animation."""

import functools
from typing import TYPE_CHECKING, Any

from absl import flags

from launch.command import run_command
from launch.flag_types import define, output_file, paths
from launch.user_files import INPUT, check_output, report_unreadable, run_flag

if TYPE_CHECKING:
    from gvae_tf.use import TrainedModel

MOST_STILLS, MOST_FRAMES = 12, 200


def swap_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    run_flag(values)
    sources = "pictures, videos or folders, with commas"
    flag("content", paths(INPUT), None, f"What to show: {sources}.", required=True)
    flag("transformation", paths(INPUT), None, f"How: {sources}. Default: as --content.")
    flag("output", output_file(".png", ".jpg", ".gif"), "swaps.png", "A .gif is animated.")
    flags.DEFINE_boolean("interpolate", False, "Glides from one content to another.", values)
    return values


def main(values: flags.FlagValues) -> None:
    from gvae_tf.data.own.media import is_video
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.drawings import morphing, moving, save_drawing

    model = TrainedModel(values.run_dir)
    model.check_swaps()
    sources = values.content, values.transformation or values.content
    content_files, pose_files = (model.inputs(source).paths for source in sources)
    check_output(values.output, content_files + pose_files)
    animated = values.output.lower().endswith(".gif")
    filmed = animated and not values.interpolate and all(map(is_video, pose_files))
    contents = _spread(model, content_files, MOST_STILLS)
    poses = _spread(model, pose_files, MOST_FRAMES if filmed else MOST_STILLS)
    if animated and values.interpolate:
        save_drawing(values.output, morphing(model.coder, contents, poses))
    elif animated:
        save_drawing(values.output, moving(model.coder, contents, poses, glide=not filmed))
    else:
        draw = model.interpolate if values.interpolate else model.swap
        save_drawing(values.output, draw(contents, poses))
    print(f"{len(contents)} contents and {len(poses)} transformations: {values.output}")


def _spread(model: "TrainedModel", files: list[str], most: int) -> Any:
    """At most `most` images, evenly spread over the files and their frames."""
    import numpy as np

    from gvae_tf.use.thinning import thinned

    inputs = model.inputs(thinned(files, most))
    images = thinned((image for _, _, image in inputs), most)
    report_unreadable(inputs.unreadable)
    return np.stack(images)


if __name__ == "__main__":
    run_command(__doc__, swap_flags(), main)
