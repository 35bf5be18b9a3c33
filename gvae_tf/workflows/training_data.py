"""The images on which a run trains."""

import numpy as np

from gvae_tf.data import GroupedImages
from gvae_tf.data.builder import DomainBuilder, GroupedBuilder
from gvae_tf.data.loading import read, training_splits
from gvae_tf.errors import UserError
from gvae_tf.training.settings import Settings


def training_data(builder: GroupedBuilder, settings: Settings) -> GroupedImages:
    """`training_classes` are drawn at random, the same ones for every model and seed."""
    data = read(builder, training_splits(builder, settings.eval_split))
    count = settings.training_classes
    if count is None:
        return data
    if isinstance(builder, DomainBuilder):
        raise UserError(
            f"{builder.name} is scored on its training classes: leave out --training_classes."
        )
    classes = len(data.class_sizes)
    if count > classes:
        raise UserError(
            f"{builder.name} has {classes} classes to train on: lower --training_classes."
        )
    return data.subset(
        np.isin(data.class_ids, np.random.RandomState(0).permutation(classes)[:count])
    )
