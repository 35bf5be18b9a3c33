"""Draws what some pictures show in the way that others appear: as a matrix, or as an animation."""

from typing import TYPE_CHECKING, Any

from gvae_tf.config.kinds import SWITCH
from launch.command import check_output, report_unreadable, run_command
from launch.flag_types import INPUT, Flags, output_file

if TYPE_CHECKING:
    from gvae_tf.use import TrainedModel

MOST_STILLS, MOST_FRAMES = 12, 200


def swap_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    sources = "pictures, videos or folders, with commas"
    values.add("content", INPUT, f"What to show: {sources}.", required=True, several=True)
    values.add("transformation", INPUT, f"How: {sources}. Default: as --content.", several=True)
    values.add("output", output_file(".png", ".jpg", ".gif"), "A .gif is animated.", "swaps.png")
    values.add("interpolate", SWITCH, "Glides from one content to another.")
    return values


def main(values: Flags) -> None:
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


def _spread(model: TrainedModel, files: list[str], most: int) -> Any:
    """At most `most` images, evenly spread over the files and their frames."""
    import numpy as np

    from gvae_tf.use.inputs import thinned

    inputs = model.inputs(thinned(files, most))
    images = thinned((image for _, _, image in inputs), most)
    report_unreadable(inputs.unreadable)
    return np.stack(images)


if __name__ == "__main__":
    run_command(__doc__, swap_flags(), main)
