"""Gives a trunk's pretrained weights to `Dinov2`."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pydantic
import safetensors
from numpy.typing import NDArray

from gvae_tf.config.trunks import PATCH
from gvae_tf.errors import UserError
from gvae_tf.networks.dinov2 import EPSILON, HIDDEN_RATIO, Dinov2
from gvae_tf.networks.hub import WEIGHTS, folder_with

CONFIG = "config.json"
# Ours, and their names in a block of the original. Its kernels are transposed.
IN_BLOCK = {
    ("attention_gain", "attention_shift"): "norm1",
    ("query", "query_bias"): "attention.attention.query",
    ("key", "key_bias"): "attention.attention.key",
    ("value", "value_bias"): "attention.attention.value",
    ("output_kernel", "output_bias"): "attention.output.dense",
    ("perceptron_gain", "perceptron_shift"): "norm2",
    ("up", "up_bias"): "mlp.fc1",
    ("down", "down_bias"): "mlp.fc2",
}


@dataclasses.dataclass(frozen=True)
class Architecture:
    """What config.json must say."""

    model_type: Literal["dinov2"]
    hidden_size: pydantic.PositiveInt
    num_hidden_layers: pydantic.PositiveInt
    num_attention_heads: pydantic.PositiveInt
    patch_size: int = PATCH
    mlp_ratio: float = HIDDEN_RATIO
    layer_norm_eps: float = EPSILON
    hidden_act: str = "gelu"
    use_swiglu_ffn: bool = False


def trunk_folder(name: str) -> Path:
    """With config.json and model.safetensors. A hub's are downloaded on first use."""
    return folder_with((CONFIG, WEIGHTS), name, "trunk")


def architecture_in(folder: Path) -> Architecture:
    refusal = f"{folder / CONFIG} does not describe a DINOv2 like the small, base and large ones."
    try:
        text = (folder / CONFIG).read_text(encoding="utf-8-sig")
        found = pydantic.TypeAdapter(Architecture).validate_json(text)
    except ValueError as error:
        raise UserError(refusal) from error
    sizes = found.hidden_size, found.num_hidden_layers, found.num_attention_heads
    if found != Architecture("dinov2", *sizes) or found.hidden_size % found.num_attention_heads:
        raise UserError(refusal)
    return found


def load_trunk(name: str, grid: tuple[int, int], frozen_blocks: int = 0) -> Dinov2:
    """`name` is a value of `--trunk`. `Dinov2` describes the other arguments."""
    folder = trunk_folder(name)
    sizes = architecture_in(folder)
    shape = sizes.hidden_size, sizes.num_hidden_layers, sizes.num_attention_heads
    trunk = Dinov2(grid, *shape, frozen_blocks)
    try:
        with safetensors.safe_open(folder / WEIGHTS, "numpy") as file:
            if f"encoder.layer.{sizes.num_hidden_layers}.norm1.weight" in set(file.keys()):
                raise ValueError("it has more blocks")
            for variable, value in _matched(trunk, lambda key: np.float32(file.get_tensor(key))):
                if not np.isfinite(value).all():
                    raise ValueError(f"{variable.name} is not finite")
                variable.assign(value)
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise UserError(
            f"{folder / WEIGHTS} is damaged, or does not fit its {CONFIG}: replace it. A file in "
            "the hub's cache is downloaded anew once that folder is deleted."
        ) from error
    return trunk


def _matched(trunk: Dinov2, read: Any) -> Iterator[tuple[Any, NDArray[Any]]]:
    kernel = read("embeddings.patch_embeddings.projection.weight")
    yield trunk.embedding.kernel, kernel.transpose(2, 3, 1, 0).reshape(-1, trunk.width)
    first, patches = np.split(read("embeddings.position_embeddings")[0], [1])
    square = patches.reshape(side := round(len(patches) ** 0.5), side, -1)
    rows, columns = (_bicubic(side, new) for new in trunk.grid)
    patches = np.einsum("ar,bc,rcw->abw", rows, columns, square, optimize=True)
    patches = patches.reshape(-1, trunk.width) + read("embeddings.patch_embeddings.projection.bias")
    yield trunk.embedding.positions, np.vstack([first + read("embeddings.cls_token")[0], patches])
    for index, block in enumerate(trunk.blocks):
        prefix = f"encoder.layer.{index}"
        for (weight, bias), theirs in IN_BLOCK.items():
            yield getattr(block, weight), read(f"{prefix}.{theirs}.weight").T
            yield getattr(block, bias), read(f"{prefix}.{theirs}.bias")
        yield block.attention_scale, read(f"{prefix}.layer_scale1.lambda1")
        yield block.perceptron_scale, read(f"{prefix}.layer_scale2.lambda1")
    yield trunk.gain, read("layernorm.weight")
    yield trunk.shift, read("layernorm.bias")


def _bicubic(old: int, new: int) -> NDArray[np.float32]:
    """`[new, old]`. The original's filter has a = -0.75, and TensorFlow's and Pillow's -0.5."""
    places = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(places).astype(int) + np.arange(-1, 3)
    x = np.abs(places - taps)
    cubic = np.where(x < 1, (1.25 * x - 2.25) * x * x + 1, -0.75 * (x - 1) * (x - 2) ** 2)
    weights = np.zeros((new, old), np.float32)
    np.add.at(weights, (np.arange(new)[:, None], taps.clip(0, old - 1)), cubic)
    return weights
