"""Writes a model's metrics.json and report.html."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.data import GroupedImages
from gvae_tf.data.builder import DomainBuilder, GroupedBuilder
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.domains import DomainStudy
from gvae_tf.evaluation.pictures import Pictures, draw_pictures
from gvae_tf.evaluation.redrawings import Redrawings, draw_redrawings
from gvae_tf.evaluation.scores import score
from gvae_tf.files import write_text
from gvae_tf.models import Codes, ContrastiveGVAE, GroupModel
from gvae_tf.report.run_page import run_page
from gvae_tf.results import Results, write_results
from gvae_tf.training.history import History
from gvae_tf.training.run_directory import Manifest, RunDirectory


@dataclasses.dataclass(frozen=True)
class Material:
    """The images to assess on. `unseen` is scored; `training` is pictured, and fits the forests."""

    builder: GroupedBuilder
    split: str
    training: GroupedImages
    unseen: GroupedImages


def assess(
    model: GroupModel,
    manifest: Manifest,
    history: History,
    material: Material,
    output: RunDirectory,
    rivals: Sequence[Results] = (),
) -> Results:
    settings, coder, builder = manifest.settings, Coder(model), material.builder
    training, unseen = material.training, material.unseen
    codes = coder.encode(unseen.images)
    domains, code_map = None, None
    if isinstance(builder, DomainBuilder):
        study = DomainStudy(training, unseen)
        domains = study.scores(coder, builder.FACTOR, builder.DOMAIN)
        code_map = study.code_map(coder)

    images, few = history.step * settings.images_a_step, settings.training_classes
    results = Results(
        **vars(score(coder, unseen, codes)),
        model=settings.model,
        dataset=builder.name,
        split=material.split,
        trained_on=settings.dataset,
        notes=builder.notes + ([f"It trained on only {few} classes."] if few else []),
        steps=history.step,
        seconds=history.seconds,
        images_per_second=images / history.seconds if images else 0.0,
        device=manifest.device,
        data_options=builder.options,
        domains=domains,
    )
    pictures: Pictures | Redrawings | None = None
    if isinstance(codes, Codes):
        pictures = draw_pictures(coder, training, unseen, codes, isinstance(model, ContrastiveGVAE))
    elif model.DECODES_FROM:
        pictures = draw_redrawings(coder, training, unseen, codes)
    write_text(output.report, run_page(results, rivals, pictures, code_map, history, settings))
    # Last, since it marks the run as finished.
    write_results(output.metrics, results)
    return results
