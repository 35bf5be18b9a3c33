"""A ResNet-18 with random weights, a model that sees pictures, and subjects that have a pose."""

import numpy as np
from safetensors.numpy import save_file

from gvae_tf.data import GroupedImages
from tests.models.small import small

VIEWS = ("left", "middle", "right")


def write_resnet(folder):
    random, weights = np.random.default_rng(0), {}

    def add(convolution, norm, inputs, outputs, side):
        spread = (inputs * side * side) ** -0.5
        weights[f"{convolution}.weight"] = random.normal(0, spread, (outputs, inputs, side, side))
        for part in ("weight", "bias", "running_mean", "running_var"):
            weights[f"{norm}.{part}"] = random.uniform(0.5, 1.5, outputs)

    add("conv1", "bn1", 3, 64, 7)
    blocks = {"1.0": (64, 64), "1.1": (64, 64), "2.0": (64, 128), "2.1": (128, 128)}
    for name, (inputs, outputs) in blocks.items():
        add(f"layer{name}.conv1", f"layer{name}.bn1", inputs, outputs, 3)
        add(f"layer{name}.conv2", f"layer{name}.bn2", outputs, outputs, 3)
    add("layer2.0.downsample.0", "layer2.0.downsample.1", 64, 128, 1)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: np.float32(one) for name, one in weights.items()}, folder / "model.safetensors"
    )
    return str(folder)


def seeing_model():
    model = small("contrastive_gvae", networks=("conv", "unet"), decoder_width=8)
    # It starts by drawing one colour, and by heeding the transformation little.
    random = np.random.default_rng(0)
    for weight in model.decoder.trainable_weights:
        weight.assign_add(random.normal(0, 0.1, weight.shape))
    return model


def subject(number, view, side=16):
    """A square of its own colour, whose place is the view."""
    picture, size = np.full((side, side, 3), 20, np.uint8), side * 3 // 8
    start = VIEWS.index(view) * (side - size) // 2
    picture[size : 2 * size, start : start + size] = np.random.default_rng(number).integers(
        60, 256, 3
    )
    return picture


def subjects(count, side=16):
    images = np.stack([subject(number, view, side) for number in range(count) for view in VIEWS])
    views = np.tile(VIEWS, count)
    return GroupedImages(images, np.arange(count).repeat(len(VIEWS)), views, views)
