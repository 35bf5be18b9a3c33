"""Keeps a gallery in a file: adds pictures, removes names, or lists what it holds."""

from absl import flags

from gvae_tf.config.kinds import NAME, RUN_DIR, SWITCH
from launch.command import report_notes, run_command
from launch.flag_types import INPUT, Flags, output_file


def gallery_flags() -> Flags:
    values = Flags()
    values.add("run_dir", RUN_DIR, "The directory that launch.train made. It is needed to embed.")
    values.add("gallery", output_file(".npz"), "The gallery's .npz file.", required=True)
    values.add(
        "add",
        INPUT,
        "A folder with a folder or a picture for each name, a CSV file of path and group, one "
        "picture, or the .npz file of launch.embed.",
    )
    values.add("name", NAME, "The name of all that --add gives.")
    flags.DEFINE_multi_string(
        "remove", [], "A name, or the path of one picture. It may be repeated.", values
    )
    values.add("embed_again", SWITCH, "Embeds all its pictures with the model of --run_dir.")
    values.add_layout()
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.data.own.names import counted
    from gvae_tf.use import StoredGallery, TrainedModel

    # `values.add` is a method.
    gallery, source = StoredGallery(values.gallery), values["add"].value
    if (source or values.embed_again) and not values.run_dir:
        raise flags.Error("--run_dir is missing: --add and --embed_again need a model.")
    if values.name and not source:
        raise flags.Error("--name is for the pictures of --add: give those too.")
    if source and values.remove:
        raise flags.Error("Give --remove and --add in two commands, so that each is whole.")
    model = TrainedModel(values.run_dir) if source or values.embed_again else None
    if values.remove:
        print(f"Removed {counted(gallery.remove(*values.remove).dropped, 'picture')}.")
    if model and values.embed_again:
        print(f"Embedded {counted(gallery.embed_again(model).embedded, 'picture')} again.")
    if model and source:
        change = gallery.add(model, source, values.name, values.frame_step, **values.layout())
        report_notes(change.notes)
        again = f" They replace {change.dropped:,} that it had." * bool(change.dropped)
        print(f"Added {counted(change.added, 'picture')}, and embedded {change.embedded:,}.{again}")
    counts = gallery.counts()
    if not (model or values.remove):
        for name, count in counts.items():
            print(name, count, sep="\t")
    whole = f"{counted(len(counts), 'name')} and {counted(sum(counts.values()), 'picture')}"
    report_notes([f"{values.gallery} has {whole}."])


if __name__ == "__main__":
    run_command(__doc__, gallery_flags(), main)
