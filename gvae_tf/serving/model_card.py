"""What an exported version says of itself."""

import dataclasses
import importlib.metadata
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from gvae_tf.models import GroupModel
from gvae_tf.serving.identifying import GalleryFacts


@dataclasses.dataclass(frozen=True)
class Origin:
    """Of a model that comes from a run.

    Attributes:
        step: of the weights that the version holds.
        flags: all but those that name a path.
        scores: from metrics.json; None if these weights have not been scored.
        notes: on what it chose, such as its pretrained trunk.
    """

    data_fingerprint: str
    step: int
    flags: dict[str, Any]
    scores: dict[str, Any] | None
    notes: list[str] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Tensor:
    dtype: str
    shape: list[int | None]


@dataclasses.dataclass(frozen=True)
class Signature:
    inputs: dict[str, Tensor]
    outputs: dict[str, Tensor]


@dataclasses.dataclass(frozen=True)
class ModelCard:
    """`name` is the digest of the weights that `launch.embed` stores beside its codes."""

    model: str
    name: str
    versions: dict[str, str]
    run: Origin | None
    signatures: dict[str, Signature]
    gallery: GalleryFacts | None


def model_card(
    model: GroupModel,
    functions: Mapping[str, Any],
    run: Origin | None,
    gallery: GalleryFacts | None,
) -> ModelCard:
    return ModelCard(
        model=type(model).__name__,
        name=model.digest,
        versions={"gvae_tf": importlib.metadata.version("gvae_tf"), "tensorflow": tf.__version__},
        run=run,
        signatures={name: _signature(function) for name, function in functions.items()},
        gallery=gallery,
    )


def _signature(function: Any) -> Signature:
    def described(tensors: Mapping[str, Any]) -> dict[str, Tensor]:
        return {name: Tensor(one.dtype.name, one.shape.as_list()) for name, one in tensors.items()}

    inputs = {spec.name: spec for spec in function.input_signature}
    outputs = function.get_concrete_function().structured_outputs
    return Signature(described(inputs), described(outputs))
