"""Writes the codes of pictures, or of the frames of videos."""

from gvae_tf.config.kinds import PATH
from gvae_tf.errors import UserError
from launch.command import check_output, report_notes, run_command
from launch.flag_types import INPUT, Flags, output_file


def embed_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add(
        "input", INPUT, "A picture, a video, a folder, or a CSV file of paths.", required=True
    )
    values.add("output", output_file(".csv", ".npz"), "A .csv or .npz file.", "codes.csv")
    values.add("projector_dir", PATH, "A folder for TensorBoard's projector.")
    values.add_setting("columns")
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.data.own.names import counted
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.known import is_stored_gallery

    model = TrainedModel(values.run_dir)
    inputs = model.inputs(values.input, values.frame_step, values.columns)
    check_output(values.output, [values.input, *inputs.paths], b"path,content_0")
    if is_stored_gallery(values.output):
        raise UserError(f"Writing {values.output} would destroy a gallery: give another --output.")
    embedding = model.embed(inputs, values.projector_dir)
    embedding.save(values.output)
    report_notes(embedding.notes)
    print(
        f"Codes of {counted(len(embedding.paths), 'image')} by model {model.name}: {values.output}"
    )
    if values.projector_dir:
        print(f"To see them: tensorboard --logdir {values.projector_dir}")


if __name__ == "__main__":
    run_command(__doc__, embed_flags(), main)
