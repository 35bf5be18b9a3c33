"""Writes the codes of pictures, or of the frames of videos."""

import functools

from absl import flags

from launch.command import run_command
from launch.flag_types import define, output_file, path
from launch.run_flags.data import FRAME_STEP
from launch.user_files import INPUT, check_output, report_unreadable, run_flag


def embed_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    run_flag(values)
    flag("input", INPUT, None, "A picture, a video, or a folder of them.", required=True)
    flag("output", output_file(".csv", ".npz"), "codes.csv", "A .csv or .npz file.")
    flag("projector_dir", path(), None, "A folder for TensorBoard's projector.")
    flag("frame_step", FRAME_STEP, 1, "Of a video, takes every so many frames.")
    return values


def main(values: flags.FlagValues) -> None:
    from gvae_tf.data.own.names import counted
    from gvae_tf.use import TrainedModel

    model = TrainedModel(values.run_dir)
    inputs = model.inputs(values.input, values.frame_step)
    check_output(values.output, inputs.paths, b"path,content_0")
    embedding = model.embed(inputs, values.projector_dir)
    embedding.save(values.output)
    report_unreadable(embedding.unreadable)
    print(
        f"Codes of {counted(len(embedding.paths), 'image')} by model {model.name}: {values.output}"
    )
    if values.projector_dir:
        print(f"To see them: tensorboard --logdir {values.projector_dir}")


if __name__ == "__main__":
    run_command(__doc__, embed_flags(), main)
