"""Writes a model's metrics.json and report.html."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.data import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import draw_pictures
from gvae_tf.evaluation.scores import score
from gvae_tf.files import write_text
from gvae_tf.models import GroupedVAE
from gvae_tf.report.run_page import run_page
from gvae_tf.results import Results, write_results
from gvae_tf.training.history import History
from gvae_tf.training.run_directory import Manifest, RunDirectory


@dataclasses.dataclass(frozen=True)
class Material:
    """The images to assess on. `unseen` is scored; `training` is only pictured."""

    dataset: str
    split: str
    notes: list[str]
    training: GroupedImages
    unseen: GroupedImages


def assess(
    model: GroupedVAE,
    manifest: Manifest,
    history: History,
    material: Material,
    output: RunDirectory,
    rivals: Sequence[Results] = (),
) -> Results:
    settings, coder = manifest.settings, Coder(model)
    codes = coder.encode(material.unseen.images)
    images = history.step * settings.images_a_step
    results = Results(
        **vars(score(coder, material.unseen, codes)),
        model=settings.model,
        dataset=material.dataset,
        split=material.split,
        trained_on=settings.dataset,
        notes=material.notes,
        steps=history.step,
        seconds=history.seconds,
        images_per_second=images / history.seconds if images else 0.0,
        device=manifest.device,
    )
    pictures = draw_pictures(coder, material.training, material.unseen, codes)
    write_text(output.report, run_page(results, rivals, pictures, history, settings))
    # Last, since it marks the run as finished.
    write_results(output.metrics, results)
    return results
