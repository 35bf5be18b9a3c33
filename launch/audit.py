"""Finds wrong labels, copies, and subjects that have two names. It changes none of your files."""

import os

from gvae_tf.config.kinds import PATH
from launch.command import check_output, check_page, report_notes, run_command
from launch.flag_types import INPUT, Flags


def audit_flags() -> Flags:
    values = Flags()
    values.add_run_dir()
    values.add(
        "input",
        INPUT,
        "A folder with a folder for each group, a CSV file, or the .npz file of launch.embed.",
        required=True,
    )
    values.add("output_dir", PATH, "A folder for the lists and the page.", "audit")
    values.add_layout()
    values.add_setting("frame_step", default=1)
    return values


def main(values: Flags) -> None:
    from gvae_tf.use import TrainedModel
    from gvae_tf.use.auditing import HEADERS, PAGE

    for name, header in HEADERS.items():
        check_output(
            os.path.join(values.output_dir, name), [values.input], ",".join(header).encode()
        )
    check_page(page := os.path.join(values.output_dir, PAGE))
    model = TrainedModel(values.run_dir)
    audit = model.audit(values.input, frame_step=values.frame_step, **values.layout())
    audit.save(values.output_dir)
    report_notes(audit.notes)
    print(f"{audit.summary()}\nTo check them: {page}")


if __name__ == "__main__":
    run_command(__doc__, audit_flags(), main)
