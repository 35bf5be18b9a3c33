"""The third step: from checkpoints and data to metrics.json, pictures.npz and reference codes."""

import contextlib
import dataclasses
import functools
from pathlib import Path
from typing import Any

import numpy as np

from gvae_tf import data
from gvae_tf.config import Run
from gvae_tf.config.data import DATASETS, OWN_DATA
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.grouped_images import FEWEST_EXCERPTED
from gvae_tf.errors import UserError
from gvae_tf.evaluation import scores as measures
from gvae_tf.evaluation.coder import Coder, class_tokens
from gvae_tf.evaluation.domains import study_of
from gvae_tf.evaluation.health import collapse_of, dims_needed, effective_dims
from gvae_tf.evaluation.pictures import draw_pictures, mosaic
from gvae_tf.evaluation.poses import find_poses
from gvae_tf.evaluation.reference import ReferenceCodes
from gvae_tf.files import replacing, write_json
from gvae_tf.models import GroupModel
from gvae_tf.pipeline.naming import naming_scores
from gvae_tf.pipeline.recall import own_training, seen_by, splits_of, trained_on
from gvae_tf.pipeline.splits import Splits, excerpt, other_data, other_split
from gvae_tf.results import Results
from gvae_tf.training.history import History
from gvae_tf.training.new_model import check_fits
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.trunk.untuned import load_untuned


def score(
    run: RunDirectory,
    output_dir: str | Path | None = None,
    dataset: str | Dataset | None = None,
    data_dir: str | None = None,
    eval_split: str | None = None,
    new_subjects: bool = False,
    feature_distance: bool = False,
    **data_options: Any,
) -> Results:
    """What is not given is the run's own. Other data or another split needs an `output_dir`, so
    that the run's own scores stay. Under `new_subjects`, no class counts as seen for its name.
    `feature_distance` asks for that measure of a run that has used no hub."""
    output, settings = RunDirectory(output_dir or run.path), run.read_settings()
    name = dataset.name if isinstance(dataset, Dataset) else dataset or settings.dataset
    split = eval_split or settings.data.eval_split
    in_place = output.path.resolve() == run.path.resolve()
    if not in_place and output.manifest.exists():
        raise UserError(f"{output.path} holds another run: give a new --output_dir.")
    if in_place and (name, split) != (settings.dataset, settings.data.eval_split):
        raise UserError(
            "Other data or another split would replace the run's scores: give --output_dir."
        )

    with run.locked() if in_place else contextlib.nullcontext():
        # In place, a collapsed run gets its report again.
        model, history = run.trained_model() if in_place else run.usable_model()
        if not isinstance(dataset, Dataset):
            source = data_dir or (settings.data.data_dir if name == settings.dataset else None)
            dataset = data.open_dataset(
                name, source, **_options(name, settings, model, data_options)
            )
        training = own_training(dataset, run)
        if in_place and training is None:
            raise UserError(f"The data is not what {run.path} was trained on: give --output_dir.")
        first_split = training or dataset.read(dataset.splits[:1])
        check_fits(model, first_split, run)
        if training is None:
            seen = seen_by(run).without_names() if new_subjects else seen_by(run)
            pooled = not (eval_split or dataset.is_built_in or dataset.factors)
            split = "all" if pooled else split
            splits = other_data(
                dataset, split, seen, first_split, lambda: None if new_subjects else trained_on(run)
            )
        else:
            splits = splits_of(run, dataset, training, new_subjects)
            if in_place and not new_subjects:
                splits.seen.save(run.seen)
            if split != settings.data.eval_split:
                splits = other_split(splits, settings, split)
        return score_splits(
            run, (model, history), splits, output, feature_distance, all_measures=True
        )


def score_splits(
    run: RunDirectory,
    loaded: tuple[GroupModel, History],
    splits: Splits,
    output: RunDirectory,
    feature_distance: bool = False,
    all_measures: bool = False,
) -> Results:
    (model, history), settings, dataset = loaded, run.read_settings(), splits.dataset
    coder, scored, held_out = Coder(model), splits.scored, splits.split != "train"
    codes, by_class = coder.encode(scored.images), not dataset.is_built_in
    untuned = None
    if settings.pretrained.is_used and held_out:
        untuned = functools.partial(class_tokens, load_untuned(run.untuned_trunk))
    has_pose = settings.training.has_pose is not False
    given = splits.training, dataset.factors, untuned
    uses_hub = feature_distance or settings.pretrained.uses_hub
    allowed = has_pose, uses_hub, all_measures or settings.data.all_measures
    scores = measures.score(coder, scored, codes, held_out, by_class, *given, *allowed)
    reference = _reference_codes(coder, splits) if splits.is_own else None
    naming, mistakes = naming_scores(coder, splits, codes.content, reference)
    scores = dataclasses.replace(scores, **naming)
    poses = None
    if model.swaps and has_pose and not model.takes_vectors:
        poses = find_poses(coder, splits.training)
    if scores.collapsed:
        scores = dataclasses.replace(scores, collapsed=_confirmed_collapse(coder, splits))
    taken = zip(settings.stages, history.stage_steps, strict=False)
    images = sum(stage.images_a_step * steps for stage, steps in taken)
    notes = run.choices(history) + _notes(model, settings, history, scores)
    results = Results(
        **vars(scores),
        model=settings.model,
        about=model.describe(model.settings),
        dataset=dataset.name,
        split=splits.split,
        trained_on=settings.dataset,
        notes=dataset.notes + notes + splits.notes,
        steps=history.step,
        seconds=history.seconds,
        images_per_second=images / history.seconds if images else 0.0,
        device=run.read_manifest().device,
        data_options=dataset.options,
        kept_step=history.kept_step,
        scored_fingerprint=scored.fingerprint,
        chose_checkpoint=splits.chose_checkpoint,
        is_own_data=splits.is_own,
        poses=poses,
    )
    grids = draw_pictures(coder, splits.training, scored, codes, poses) if has_pose else {}
    pictures: dict[str, Any] = {name: mosaic(grid) for name, grid in grids.items()} | mistakes
    if scores.domains:
        pictures |= vars(study_of(splits.training, scored).code_map(coder))
    with replacing(output.pictures) as partial:
        np.savez_compressed(partial, **pictures)
    write_json(output.metrics, results)
    if reference and output.manifest.exists():
        reference.save(output.reference_codes)
        output.seal(output.metrics, output.pictures, output.reference_codes)
    return results


def _options(
    dataset: str, settings: Run, model: GroupModel, given: dict[str, Any]
) -> dict[str, Any]:
    options = settings.data_options.values() if dataset == settings.dataset else {}
    if dataset in OWN_DATA and not model.takes_vectors:
        height, width, channels = model.image_shape
        options.update(image_size=f"{width}x{height}", channels=channels)
    return DATASETS[dataset].settings.among(options | given) if dataset in DATASETS else {}


def _confirmed_collapse(coder: Coder, splits: Splits) -> str | None:
    """A few scored classes may lie close together, and so may all those of other data."""
    if not splits.is_own:
        return None
    sample = excerpt(splits.training.at_most(FEWEST_EXCERPTED))
    dims = effective_dims(coder.encode(sample.images))
    return collapse_of(coder.model, dims, dims_needed(splits.training))


def _reference_codes(coder: Coder, splits: Splits) -> ReferenceCodes:
    reference = splits.validation or excerpt(splits.scored)
    split = "validation" if splits.validation else splits.split
    # In data with domains, every split has the classes of the training.
    split = "train" if splits.dataset.factors else split
    content = coder.encode(reference.images).content
    assert reference.class_names is not None
    return ReferenceCodes(
        content, reference.class_ids, split, coder.model.digest, reference.class_names
    )


def _notes(
    model: GroupModel, settings: Run, history: History, scores: measures.Scores
) -> list[str]:
    notes, dims = [], scores.effective_dims.by_code()
    if settings.data.training_classes:
        notes.append(f"It trained on only {settings.data.training_classes} classes.")
    if history.kept_step not in (None, history.step):
        notes.append(
            f"This is the model of step {history.kept_step:,}: later ones did worse on validation."
        )
    unused = [note for code, note in model.SPARE_CODES.items() if dims.get(code) == 0]
    is_expected = scores.collapsed or settings.training.has_pose is False
    return notes + ([] if is_expected else unused)
