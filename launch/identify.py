"""Names pictures by a gallery of a few known pictures for each name."""

import sys
from pathlib import Path

from gvae_tf.config.kinds import number
from launch.command import check_output, report_unreadable, run_command
from launch.flag_types import INPUT, Flags, output_file

ORIGINS = {
    None: "as given",
    "validation": "fitted on this gallery and the run's validation classes",
    "test": "fitted on this gallery and the run's test classes",
    "train": "fitted on this gallery and classes that the run trained on, so it is rough",
}


def identify_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add(
        "gallery",
        INPUT,
        "A folder with a folder or a picture for each name, or a CSV file of path and group.",
        required=True,
    )
    values.add("input", INPUT, "A picture, a video, or a folder of them.", required=True)
    values.add("output", output_file(".csv"), "A CSV file for the answers. Else they are printed.")
    values.add(
        "threshold",
        number(lambda value: -1 <= value <= 1, "a number from -1 to 1"),
        "A lower score is unknown; -1 names all. Default: lets 5 % of strangers through.",
    )
    values.add_setting("group_depth", "How deep the names' folders lie in --gallery.")
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.data.own.names import as_text, counted
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.gallery import UNKNOWN, save_answers

    model = TrainedModel(values.run_dir)
    inputs = model.inputs(values.input, values.frame_step)
    if values.output:
        check_output(values.output, [*inputs.paths, values.gallery], b"path,name,score,nearest")
    gallery = model.gallery(
        values.gallery, threshold=values.threshold, group_depth=values.group_depth
    )
    queries = model.embed(inputs)
    answers = gallery.identify(queries)
    for note in gallery.notes:
        print(note, file=sys.stderr)
    report_unreadable(gallery.known.unreadable + queries.unreadable)
    if values.output:
        save_answers(Path(values.output), answers)
    else:
        for answer in answers:
            name = answer.name or f"{UNKNOWN} (nearest: {answer.nearest})"
            print(f"{as_text(answer.path)}\t{name}\t{answer.score:.3f}")
    print(
        f"{counted(len(answers), 'image')}, {sum(a.name is None for a in answers):,} unknown, "
        f"against {counted(len(set(gallery.names)), 'name')}. "
        f"The threshold is {gallery.threshold:.3f}, {ORIGINS[gallery.fitted_on]}.",
        file=sys.stderr,
    )


if __name__ == "__main__":
    run_command(__doc__, identify_flags(), main)
