"""Adds a run's model as the next numbered SavedModel under --output_dir."""

from pathlib import Path

from absl import flags

from launch.command import run_command
from launch.flag_types import define, path
from launch.user_files import run_flag


def saved_model_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    run_flag(values)
    define(values, "output_dir", path(), None, "The folder that a server watches.", required=True)
    return values


def main(values: flags.FlagValues) -> None:
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.workflows.export import export
    from gvae_tf.workflows.usable import usable_model

    run = RunDirectory(values.run_dir)
    model, history = usable_model(run)
    version = export(run, model, history, Path(values.output_dir))
    print(f"SavedModel of step {history.model_step:,}: {version}")


if __name__ == "__main__":
    run_command(__doc__, saved_model_flags(), main)
