"""Writes a model's metrics.json and report.html, and the codes that set its threshold."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.data import GroupedImages
from gvae_tf.data.grouped_images import FEWEST_EXCERPTED
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.domains import DomainStudy
from gvae_tf.evaluation.health import collapse_of, dims_needed, effective_dims
from gvae_tf.evaluation.pictures import Pictures, draw_pictures
from gvae_tf.evaluation.redrawings import Redrawings, draw_redrawings
from gvae_tf.evaluation.scores import Scores, score
from gvae_tf.evaluation.threshold import ReferenceCodes
from gvae_tf.files import write_text
from gvae_tf.models import AnyCodes, Codes, ContrastiveGVAE, GroupModel
from gvae_tf.report.run_page import run_page
from gvae_tf.results import Results, write_results
from gvae_tf.training.history import History
from gvae_tf.training.run_directory import Manifest, RunDirectory
from gvae_tf.workflows.material import Material, excerpt

MOST_FOREST_IMAGES = 20_000


def assess(
    model: GroupModel,
    manifest: Manifest,
    history: History,
    material: Material,
    output: RunDirectory,
    rivals: Sequence[Results] = (),
) -> Results:
    settings, coder, dataset = manifest.settings, Coder(model), material.dataset
    scored, held_out = material.scored, material.split != "train"
    codes = coder.encode(scored.images)
    domains, code_map = None, None
    if dataset.factors and held_out:
        classes = len(material.training.class_sizes)
        study = DomainStudy(material.training.excerpt(classes, MOST_FOREST_IMAGES), scored)
        domains, code_map = study.scores(coder, *dataset.factors), study.code_map(coder)

    images = history.step * settings.images_a_step
    scores = score(coder, scored, codes, held_out, not dataset.is_built_in, material.training)
    if scores.collapsed:
        scores = dataclasses.replace(scores, collapsed=_confirmed_collapse(coder, material))
    results = Results(
        **vars(scores),
        model=settings.model,
        dataset=dataset.name,
        split=material.split,
        trained_on=settings.dataset,
        notes=dataset.notes + _notes(manifest, history, scores) + material.notes,
        steps=history.step,
        seconds=history.seconds,
        images_per_second=images / history.seconds if images else 0.0,
        device=manifest.device,
        data_options=dataset.options,
        domains=domains,
        kept_step=history.kept_step,
        scored_fingerprint=scored.fingerprint,
        chose_checkpoint=material.chose_checkpoint,
    )
    pictures = _pictures(model, coder, material.training, scored, codes)
    sizes = material.training.class_sizes if material.is_own else None
    page = run_page(results, rivals, pictures, code_map, history, settings, sizes)
    write_text(output.report, page)
    write_results(output.metrics, results)
    if output.manifest.exists():
        _reference_codes(coder, material).save(output.reference_codes)
        output.seal(output.report, output.metrics, output.reference_codes)
    return results


def _confirmed_collapse(coder: Coder, material: Material) -> str | None:
    """A few scored classes may lie close together, and so may all those of other data."""
    if not material.is_own:
        return None
    sample = excerpt(material.training.at_most(FEWEST_EXCERPTED))
    dims = effective_dims(coder.encode(sample.images))
    return collapse_of(coder.model, dims, dims_needed(material.training))


def _reference_codes(coder: Coder, material: Material) -> ReferenceCodes:
    reference = material.validation or excerpt(material.scored)
    split = "validation" if material.validation else material.split
    # In data with domains, every split has the classes of the training.
    split = "train" if material.dataset.factors else split
    content = coder.encode(reference.images).content
    assert reference.class_names is not None
    return ReferenceCodes(
        content, reference.class_ids, split, coder.model.digest, reference.class_names
    )


def _pictures(
    model: GroupModel, coder: Coder, training: GroupedImages, scored: GroupedImages, codes: AnyCodes
) -> Pictures | Redrawings | None:
    if model.takes_vectors or not model.DECODES_FROM:
        return None
    if isinstance(codes, Codes):
        return draw_pictures(coder, training, scored, codes, isinstance(model, ContrastiveGVAE))
    return draw_redrawings(coder, training, scored, codes)


def _notes(manifest: Manifest, history: History, scores: Scores) -> list[str]:
    settings, notes = manifest.settings, []
    if settings.training_classes:
        notes.append(f"It trained on only {settings.training_classes} classes.")
    if history.kept_step not in (None, history.step):
        notes.append(
            f"This is the model of step {history.kept_step:,}: later ones did worse on validation."
        )
    if scores.effective_dims.transformation == 0 and not scores.collapsed:
        notes.append(
            "The transformation code is unused, so swaps do not follow it. If the images of a "
            "group do differ, train longer or with a lower --leak_weight."
        )
    return notes
