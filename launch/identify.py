"""Names pictures by a gallery of a few known pictures for each name."""

from gvae_tf.config.kinds import whole_number
from launch.command import check_output, check_page, report_notes, run_command
from launch.flag_types import GALLERY_HELP, INPUT, INPUT_HELP, Flags, output_file


def identify_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add("gallery", INPUT, GALLERY_HELP, required=True)
    values.add("input", INPUT, INPUT_HELP, required=True)
    values.add("output", output_file(".csv"), "A CSV file for the answers. Else they are printed.")
    values.add("page", output_file(".html"), "A page with each picture beside its candidates.")
    values.add("top", whole_number(1, 100), "Gives so many names, each with its matching picture.")
    values.add_gallery_rules()
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.data.own.names import UNKNOWN, as_text, counted
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.answers import save_answers, save_page

    if values.output:
        check_output(values.output, [values.input, values.gallery], b"path,name,score,nearest")
    if values.page:
        check_page(values.page)
    model = TrainedModel(values.run_dir)
    gallery = model.gallery(values.gallery, **values.gallery_rules())
    queries = model.codes_of(values.input, values.frame_step, values.columns)
    answers = gallery.identify(queries, values.top or 1)
    if values.output:
        save_answers(values.output, answers)
    else:
        for answer in answers:
            name = answer.name or f"{UNKNOWN} (nearest: {answer.nearest})"
            cells = [as_text(answer.path), name, f"{answer.score:.3f}"]
            cells += [as_text(answer.match)] * bool(values.top)
            for other, score, match in answer.candidates[1:]:
                cells += [other, f"{score:.3f}", as_text(match)]
            print(*cells, sep="\t")
    if values.page:
        save_page(values.page, gallery, answers)
    counts = (
        f"{counted(len(answers), 'image')}, {sum(a.name is None for a in answers):,} unknown, "
        f"against {counted(len(gallery.names), 'name')}. {gallery.describe()}"
    )
    report_notes([*gallery.notes, *queries.notes, counts])


if __name__ == "__main__":
    run_command(__doc__, identify_flags(), main)
