"""The images on which a run trains, chooses its checkpoint and is scored."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

from gvae_tf.config import Run
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError
from gvae_tf.pipeline.preparing import trained_splits
from gvae_tf.pipeline.unseen import KnownAgain, Unseen, evened, known_again, to_score, unseen
from gvae_tf.training.seen import CHOSEN, Seen, Use

# Few enough to look at ten times in a run.
VALIDATION_CLASSES, VALIDATION_IMAGES, VALIDATION_VALUES = 250, 1500, 10**8
VOUCH = "launch.evaluate --new_subjects"

# What the run trained on, or a way to look for that.
type Trained = GroupedImages | Callable[[], GroupedImages | None]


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
    known: new pictures of the classes that the run trained on.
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
    known: KnownAgain | None = None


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

    left, known = Unseen(None), None
    if split != "train":
        left, known = _held_out(dataset, [split], seen, training)
    notes = _notes(left, known)
    if not (left.data or known):
        notes.append(_why_no_scores(settings, split, seen, left))
    split, scored = (split, left.data) if left.data else ("train", evened(to_score(training)))
    return Splits(dataset, split, training, scored, seen, notes, validation, choosing, known=known)


def has_validation(dataset: Dataset, settings: Run) -> bool:
    """New pictures of trained classes are too easy to choose by."""
    if "validation" not in dataset.splits or "validation" in trained_splits(dataset, settings):
        return False
    groups = dataset.groups_in("validation")
    new = groups - dataset.groups_in("train")
    return bool(dataset.factors) or dataset.is_built_in or new == groups or len(new) > 1


def other_split(own: Splits, settings: Run, split: str) -> Splits:
    """Asked for by name, so the classes that chose the checkpoint are scored too."""
    if split in trained_splits(own.dataset, settings):
        raise UserError(f"The run trained on the {split} classes: score it on other data.")
    seen = own.seen.in_training() if split == "validation" else own.seen
    found = _some_held_out(own.dataset, [split], seen, own.training)
    chose = split == "validation" and own.choosing is not None
    return dataclasses.replace(own, **_scoring(split, *found), chose_checkpoint=chose)


def other_data(
    dataset: Dataset, split: str, seen: Seen, first_split: GroupedImages, trained: Trained
) -> Splits:
    found = _some_held_out(dataset, dataset.splits if split == "all" else [split], seen, trained)
    scoring = _scoring(split, *found)
    training = first_split if "train" in dataset.splits else scoring["scored"]
    return Splits(dataset, training=training, seen=seen, is_own=False, **scoring)


def _scoring(split: str, left: Unseen, known: KnownAgain | None) -> dict[str, Any]:
    """The fields of `Splits` that say what is scored."""
    scored = left.data or (known and known.probes)
    split = split if left.data else "train"
    return {"split": split, "scored": scored, "notes": _notes(left, known), "known": known}


def _held_out(
    dataset: Dataset, splits: Sequence[str], seen: Seen, trained: Trained
) -> tuple[Unseen, KnownAgain | None]:
    left = unseen(data := dataset.read(splits), dataset, seen)
    if dataset.is_built_in or dataset.factors or not left.known_groups:
        return left, None
    training = trained() if callable(trained) else trained
    return left, known_again(data, training, seen) if training else None


def _notes(left: Unseen, known: KnownAgain | None) -> list[str]:
    if known is None:
        return left.notes
    others = max(0, left.known_groups - len(known.probes.class_sizes))
    return Unseen(None, others, left.copies + known.copies).notes


def excerpt(data: GroupedImages) -> GroupedImages:
    fitting = VALIDATION_VALUES // data.images[0].size
    return data.excerpt(VALIDATION_CLASSES, min(VALIDATION_IMAGES, fitting))


def _half(validation: GroupedImages, dataset: Dataset) -> GroupedImages | None:
    """Data with domains is scored on all its classes, so it has none to spare."""
    half = len(validation.class_sizes) // 2
    return validation.some_classes(half) if half > 1 and not dataset.factors else None


def _some_held_out(
    dataset: Dataset, splits: Sequence[str], seen: Seen, trained: Trained
) -> tuple[Unseen, KnownAgain | None]:
    if not seen.complete:
        raise UserError(
            "The run does not record what it trained on, and that data has changed or gone: "
            "give --new_subjects if it trained on none of these subjects."
        )
    left, known = _held_out(dataset, splits, seen, trained)
    if left.data or known:
        return left, known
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
