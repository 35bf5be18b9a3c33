"""Writes a run's model as encoder.tflite and decoder.tflite in --output_dir."""

from absl import flags

from launch.command import run_command
from launch.flag_types import define, path
from launch.user_files import run_flag


def litert_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    run_flag(values)
    define(values, "output_dir", path(), None, "The folder for the files.", required=True)
    return values


def main(values: flags.FlagValues) -> None:
    from gvae_tf.serving import write_litert
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.workflows.usable import usable_model

    model, _ = usable_model(RunDirectory(values.run_dir))
    print(*write_litert(model, values.output_dir), sep="\n")


if __name__ == "__main__":
    run_command(__doc__, litert_flags(), main)
