"""Writes a run's model as encoder.tflite, decoder.tflite and swap.tflite in --output_dir."""

from gvae_tf.config.kinds import PATH
from launch.command import run_command
from launch.flag_types import Flags


def litert_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("output_dir", PATH, "The folder for the files.", required=True)
    return values


def main(values: Flags) -> None:
    from gvae_tf.pipeline import export_litert
    from gvae_tf.training.run_directory import RunDirectory

    print(*export_litert(RunDirectory(values.run_dir), values.output_dir), sep="\n")


if __name__ == "__main__":
    run_command(__doc__, litert_flags(), main)
