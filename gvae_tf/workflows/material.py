"""The images on which a run trains, chooses its checkpoint and is scored."""

import dataclasses
from collections.abc import Sequence

from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError
from gvae_tf.training.settings import Settings

# Few enough to look at ten times in a run.
VALIDATION_CLASSES, VALIDATION_IMAGES, VALIDATION_VALUES = 250, 1500, 10**8


@dataclasses.dataclass(frozen=True)
class Material:
    """Attributes:
    split: of `scored`. It is `train` where nothing is held out, and then there are no scores.
    validation: an excerpt; None if there is none, or if training has it.
    """

    dataset: Dataset
    split: str
    training: GroupedImages
    scored: GroupedImages
    validation: GroupedImages | None


def own_material(dataset: Dataset, settings: Settings, eval_split: str | None = None) -> Material:
    """Of the run's own data."""
    trained = _trained_splits(dataset, settings)
    split = "train" if settings.refit else dataset.scored_split(settings.eval_split)
    if eval_split not in (None, settings.eval_split):
        split = eval_split
        if split in trained:
            raise UserError(f"The run trained on the {split} classes: score it on other data.")
    scored, validation = dataset.read_to_score(split), None
    if "validation" in dataset.splits and "validation" not in trained:
        validation = excerpt(dataset.read(["validation"]))
        validation = validation if (validation.class_sizes > 1).sum() > 1 else None
    return Material(dataset, split, _training(dataset, trained, settings), scored, validation)


def other_material(dataset: Dataset, split: str) -> Material:
    return Material(dataset, split, dataset.read(["train"]), dataset.read_to_score(split), None)


def excerpt(data: GroupedImages) -> GroupedImages:
    fitting = VALIDATION_VALUES // data.images[0].size
    return data.excerpt(VALIDATION_CLASSES, min(VALIDATION_IMAGES, fitting))


def _trained_splits(dataset: Dataset, settings: Settings) -> Sequence[str]:
    if settings.refit:
        return dataset.splits
    unused = (settings.eval_split, settings.keep) == ("test", "last")
    return ["train", "validation"] if unused and dataset.validation_is_training else ["train"]


def _training(dataset: Dataset, splits: Sequence[str], settings: Settings) -> GroupedImages:
    count = settings.training_classes
    if count is not None and dataset.factors:
        raise UserError(
            f"{dataset.name} is scored on its training classes: leave out --training_classes."
        )
    data = dataset.read(splits)
    if count is None:
        return data
    if count > (classes := len(data.class_sizes)):
        raise UserError(
            f"{dataset.name} has {classes} classes to train on: lower --training_classes."
        )
    return data.some_classes(count)
