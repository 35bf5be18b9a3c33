"""Adds a run's model as the next numbered SavedModel under --output_dir."""

from absl import flags

from gvae_tf.config.kinds import PATH
from launch.command import report_notes, run_command
from launch.flag_types import GALLERY_HELP, INPUT, Flags


def saved_model_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("output_dir", PATH, "The folder that a server watches.", required=True)
    values.add("gallery", INPUT, f"Adds identify_bytes, which gives its names. {GALLERY_HELP}")
    values.add_gallery_rules()
    return values


def main(values: Flags) -> None:
    from gvae_tf.data.own.names import counted
    from gvae_tf.pipeline import export
    from gvae_tf.training.run_directory import RunDirectory
    from gvae_tf.use import TrainedModel

    run, rules = RunDirectory(values.run_dir), values.gallery_rules()
    if values.gallery:
        model = TrainedModel(values.run_dir)
        gallery = model.gallery(values.gallery, **rules)
        version = model.export(values.output_dir, gallery)
        report_notes(gallery.notes)
        print(f"identify_bytes knows {counted(len(gallery.names), 'name')}. {gallery.describe()}")
    elif rules:
        raise flags.Error(f"--{min(rules)} is for a --gallery: give one.")
    else:
        version = export(run, values.output_dir)
    print(f"SavedModel of step {run.read_history().model_step:,}: {version}")


if __name__ == "__main__":
    run_command(__doc__, saved_model_flags(), main)
