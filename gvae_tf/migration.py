"""Reads what runs of format 1 stored as format 2 has it. No file is rewritten for this."""

import hashlib
from typing import Any

import numpy as np

from gvae_tf.config.models import MODELS
from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.models import GroupModel
from gvae_tf.networks.inventory import named_variables
from gvae_tf.training.checkpoints import Checkpoint


def upgraded_checkpoint(checkpoint: Checkpoint, model: GroupModel) -> Checkpoint:
    """Format 1 had lists, in the order in which a model made its layers."""
    history, tensors = checkpoint
    if "_CHECKPOINTABLE_OBJECT_GRAPH" not in tensors:
        return checkpoint
    order = ["sample", "nested", "encoder", "decoder"]
    order.insert(len(order) if model.DECODES_FROM else 0, "alteration")
    layers = [layer for name in order if (layer := getattr(model, name, None)) is not None]
    names = {id(variable): name for name, variable in named_variables(model).items()}

    def named(kind: str) -> list[str]:
        return [names[id(variable)] for layer in layers for variable in getattr(layer, kind)]

    slots = [
        f"{one}/{slot}" for one in named("trainable_weights") for slot in ("momentum", "velocity")
    ]
    lists = {
        "model": named("variables"),
        "best": named("weights") if history.kept_step else [],
        "optimizer": ["iterations", "learning_rate", *slots],
    }
    renamed = {
        f"{kind}/{name}": tensors[key]
        for kind, listed in lists.items()
        for place, name in enumerate(listed)
        if (key := f"{kind}/{place}/.ATTRIBUTES/VARIABLE_VALUE") in tensors
    }
    return Checkpoint(history, renamed)


def upgraded_results(results: dict[str, Any]) -> dict[str, Any]:
    """Format 1 did not describe the model."""
    if "about" in results:
        return results
    part = MODELS[results["model"]]
    return {**results, "about": part.load().describe(part.settings())}


def fingerprint_in(format_version: int, dataset: Dataset, training: GroupedImages) -> str:
    """By the rule of that format. Format 1 read every pixel of users' data, in all its splits."""
    if format_version > 1:
        return dataset.fingerprint(training)
    if dataset.is_built_in:
        return training.fingerprint
    digest, rows = hashlib.sha256(), dataset.store.rows
    for start in range(0, len(rows), 256):
        digest.update(rows[start : start + 256].data)
    columns = [dataset.store.columns[name] for name in ("group", "domain", "view", "split")]
    labels: dict[tuple[str, ...], int] = {}
    of_rows = zip(*(map(str, names[ids]) for names, ids in columns), strict=True)
    label_ids = np.array([labels.setdefault(label, len(labels)) for label in of_rows], np.int64)
    digest.update(label_ids.tobytes() + ascii([rows.shape[1:], *labels]).encode())
    return digest.hexdigest()
