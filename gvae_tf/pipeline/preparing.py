"""The first step: from the original files to prepared data."""

from collections.abc import Callable, Sequence

from gvae_tf import data
from gvae_tf.config import Run
from gvae_tf.config.training import GROUPINGS
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.errors import UserError

# In place of the data set that the settings name: one, or what makes it from its options.
Given = Dataset | Callable[..., Dataset] | None


def prepare(settings: Run, dataset: Given = None) -> tuple[Dataset, GroupedImages]:
    """The data set, unless it is given, and its images to train on. It refuses the settings that
    the data does not allow."""
    if not isinstance(dataset, Dataset):
        dataset = dataset(**vars(settings.data_options)) if dataset else dataset_of(settings)
    training, batches = training_data(dataset, settings), settings.batches
    GROUPINGS[batches.grouping].load()(training, batches.group_size, batches.window)
    if not settings.data.refit:
        dataset.check_has(dataset.scored_split(settings.data.eval_split))
    return dataset, training


def dataset_of(settings: Run) -> Dataset:
    options = settings.data_options.values()
    return data.open_dataset(settings.dataset, settings.data.data_dir, **options)


def training_data(dataset: Dataset, settings: Run) -> GroupedImages:
    count = settings.data.training_classes
    if count is not None and dataset.factors:
        raise UserError(
            f"{dataset.name} is scored on its training classes: leave out --training_classes."
        )
    data = dataset.read(trained_splits(dataset, settings))
    classes = len(data.class_sizes)
    if classes < 2 and not dataset.is_built_in:
        raise UserError("Fewer than two groups are in the train split: put more there.")
    if count is None:
        return data
    if count > classes:
        raise UserError(
            f"{dataset.name} has {classes} classes to train on: lower --training_classes."
        )
    return data.some_classes(count)


def trained_splits(dataset: Dataset, settings: Run) -> Sequence[str]:
    if settings.data.refit:
        return dataset.splits
    unused = (settings.data.eval_split, settings.training.keep) == ("test", "last")
    return ["train", "validation"] if unused and dataset.validation_is_training else ["train"]
