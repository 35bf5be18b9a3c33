"""The images on which a run trains, chooses its checkpoint and is scored."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.config import Run
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError
from gvae_tf.pipeline.preparing import trained_splits
from gvae_tf.pipeline.unseen import Unseen, evened, to_score, unseen
from gvae_tf.training.seen import CHOSEN, Seen, Use

# Few enough to look at ten times in a run.
VALIDATION_CLASSES, VALIDATION_IMAGES, VALIDATION_VALUES = 250, 1500, 10**8
VOUCH = "launch.evaluate --new_subjects"


@dataclasses.dataclass(frozen=True)
class Splits:
    """Attributes:
    split: of `scored`. It is `train` where nothing is held out, and then there are no scores; and
        `all` where a data set's splits are pooled.
    validation: an excerpt of the classes that are new to the model; None if there are too few.
    choosing: those of them that choose the checkpoint and the head; None if the run has no choice.
    seen: all that the weights have met by the end of the run.
    notes: what is not scored, and why.
    is_own: whether the run trained on `dataset`.
    chose_checkpoint: whether `scored` includes `choosing`.
    """

    dataset: Dataset
    split: str
    training: GroupedImages
    scored: GroupedImages
    seen: Seen
    notes: list[str]
    validation: GroupedImages | None = None
    choosing: GroupedImages | None = None
    is_own: bool = True
    chose_checkpoint: bool = False


def own_splits(
    dataset: Dataset, settings: Run, training: GroupedImages, seen: Seen, halves: bool = True
) -> Splits:
    """Of the run's own data. `seen` includes its `training`.

    Where the validation classes give the scores, and under `halves`, only half of them choose the
    checkpoint.
    """
    split = "train" if settings.data.refit else dataset.scored_split(settings.data.eval_split)
    validation = choosing = None
    if has_validation(dataset, settings):
        new = unseen(dataset.read(["validation"]), dataset, seen.in_training()).data
        validation = excerpt(new) if new and (new.class_sizes > 1).sum() > 1 else None
    if validation and settings.chooses_on_validation:
        choosing = _half(validation, dataset) if split == "validation" and halves else validation
    if choosing:
        seen = seen.adding(Use(CHOSEN, dataset.source), choosing)

    left = Unseen(None) if split == "train" else unseen(dataset.read([split]), dataset, seen)
    if left.data:
        return Splits(dataset, split, training, left.data, seen, left.notes, validation, choosing)
    notes = [*left.notes, _why_no_scores(settings, split, seen, left)]
    sample = evened(to_score(training))
    return Splits(dataset, "train", training, sample, seen, notes, validation, choosing)


def has_validation(dataset: Dataset, settings: Run) -> bool:
    return "validation" in dataset.splits and "validation" not in trained_splits(dataset, settings)


def other_split(own: Splits, settings: Run, split: str) -> Splits:
    """Asked for by name, so the classes that chose the checkpoint are scored too."""
    if split in trained_splits(own.dataset, settings):
        raise UserError(f"The run trained on the {split} classes: score it on other data.")
    seen = own.seen.in_training() if split == "validation" else own.seen
    left = _some_unseen(own.dataset, [split], seen)
    assert left.data
    chose = split == "validation" and own.choosing is not None
    return dataclasses.replace(
        own, split=split, scored=left.data, notes=left.notes, chose_checkpoint=chose
    )


def other_data(dataset: Dataset, split: str, seen: Seen, first_split: GroupedImages) -> Splits:
    left = _some_unseen(dataset, dataset.splits if split == "all" else [split], seen)
    assert left.data
    training = first_split if "train" in dataset.splits else left.data
    return Splits(dataset, split, training, left.data, seen, left.notes, is_own=False)


def excerpt(data: GroupedImages) -> GroupedImages:
    fitting = VALIDATION_VALUES // data.images[0].size
    return data.excerpt(VALIDATION_CLASSES, min(VALIDATION_IMAGES, fitting))


def _half(validation: GroupedImages, dataset: Dataset) -> GroupedImages | None:
    """Data with domains is scored on all its classes, so it has none to spare."""
    half = len(validation.class_sizes) // 2
    return validation.some_classes(half) if half > 1 and not dataset.factors else None


def _some_unseen(dataset: Dataset, splits: Sequence[str], seen: Seen) -> Unseen:
    if not seen.complete:
        raise UserError(
            "The run does not record what it trained on, and that data has changed or gone: "
            "give --new_subjects if it trained on none of these subjects."
        )
    left = unseen(dataset.read(splits), dataset, seen)
    if left.data:
        return left
    remedy = "give two groups or more that are new to it, with two different pictures each"
    if left.known_groups:
        remedy += ", or --new_subjects if other subjects only share their names"
    raise UserError(" ".join([*left.notes, f"Too little is left to score the model on: {remedy}."]))


def _why_no_scores(settings: Run, split: str, seen: Seen, left: Unseen) -> str:
    if split == "train":
        why = (
            "It was refitted" if settings.data.refit else "The data has few groups, and it trained"
        )
        return f"{why} on all classes, so none is left to score it on."
    if not seen.complete:
        return (
            f"What {settings.training.init_from} trained on is unknown, so no class counts as "
            f"new. If it trained on none of the {split} classes, {VOUCH} scores them."
        )
    vouch = f" If other subjects only share their names, {VOUCH} scores them."
    return f"Too little of the {split} split is left to score it on." + vouch * bool(
        left.known_groups and settings.training.init_from
    )
