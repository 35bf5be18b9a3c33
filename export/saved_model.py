"""Adds a run's model as the next numbered SavedModel under --output_dir."""

from gvae_tf.config.kinds import PATH
from launch.command import run_command
from launch.flag_types import Flags


def saved_model_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("output_dir", PATH, "The folder that a server watches.", required=True)
    return values


def main(values: Flags) -> None:
    from gvae_tf.pipeline import export
    from gvae_tf.training.run_directory import RunDirectory

    run = RunDirectory(values.run_dir)
    version = export(run, values.output_dir)
    print(f"SavedModel of step {run.read_history().model_step:,}: {version}")


if __name__ == "__main__":
    run_command(__doc__, saved_model_flags(), main)
