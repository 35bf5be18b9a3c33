"""Fits a trunk's sizes to the budget, the machine and the pictures."""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gvae_tf.config import Run
from gvae_tf.config.training import TRUNK_PART
from gvae_tf.config.trunks import PATCH
from gvae_tf.data.grouped_images import USUAL_GROUP, GroupedImages
from gvae_tf.errors import SettingError
from gvae_tf.networks.dinov2 import HIDDEN_RATIO
from gvae_tf.networks.grids import ImageShape
from gvae_tf.networks.pretrained import Architecture
from gvae_tf.training.device import Device
from gvae_tf.training.trunk.speed import operations_a_second

# Under --steps, so that such a run is the same on every machine: what a step counts as.
OPERATIONS_A_STEP = 2.5e10
# Patches along a square's side, by the passes through the whole trunk that the budget affords.
SIDES = {0: 8, 2_500: 10, 6_000: 12, 150_000: 16}
# Small pictures are enlarged, but not by more than this. The second holds with time to spare.
MOST_ENLARGED, MOST_ENLARGED_WITH_TIME = 1.75, 2.625
TUNING = {"trains": TRUNK_PART, "optimizer": "adam", "weight_decay": 0, "adam_beta_2": 0.999}
TUNING |= {"schedule": "linear", "lookalikes": 4}
# Few classes are soon learnt by heart, and then what the trunk knew is lost. So the rate, and the
# most passes through the pictures, grow with the number of classes.
RATES, EPOCHS = {10: 2e-5, 100: 5e-5, 1000: 1e-4}, {100: 5, 1000: 12}
STEPS_A_CLASS = 16
# Seeing more of a picture is slower, and makes it easier to learn by heart.
CPU_TOKEN_SHARE, GPU_TOKEN_SHARE, FEWEST_TOKENS = 0.3, 0.5, 32
# Batches grow once there would be more steps than this.
IMAGES_A_STEP, ENOUGH_STEPS = (32, 128), 2500
# Tuned whole, a trunk needs a lower rate, and about 5 GB for so many pictures in DINOv2-small.
WHOLE_RATE, WHOLE_IMAGES, SMALL_SIZE = 0.4, 64, 384 * 12
# Shares of a run's operations: for the steps of tuning, and for those with the frozen blocks.
TUNING_SHARE, TRUNK_SHARE = 0.55, 0.7


@dataclasses.dataclass(frozen=True)
class Work:
    """The floating-point `operations` that a run can spend on a trunk of that `architecture`."""

    operations: float
    architecture: Architecture

    @classmethod
    def of(cls, settings: Run, architecture: Architecture, device: Device) -> Work:
        steps, minutes = settings.training.steps, settings.training.minutes or 0
        if device.is_gpu:
            return cls(math.inf, architecture)
        if steps:
            return cls(steps * OPERATIONS_A_STEP, architecture)
        speed = operations_a_second(settings.pretrained.trunk_precision)
        return cls(60 * minutes * speed, architecture)

    def passes(self, blocks: float, patches: float) -> float:
        """How many pictures it can take forwards through so many blocks."""
        width, tokens = self.architecture.hidden_size, patches + 1
        each = blocks * tokens * width * ((8 + 4 * HIDDEN_RATIO) * width + 4 * tokens)
        return self.operations / each if each else math.inf

    def side(self, class_sizes: Sequence[int] = ()) -> int:
        """In pixels. Data of known `class_sizes` may be small enough to afford a larger one."""
        depth, pictures = self.architecture.num_hidden_layers, sum(class_sizes)

        def affords_all_tuning(patches: int) -> bool:
            visits = _by_classes(EPOCHS, len(class_sizes)) * pictures
            tuning = visits / self._visits(depth // 2, CPU_TOKEN_SHARE * patches)
            return tuning + pictures / self.passes(depth // 2, patches) <= TRUNK_SHARE

        passes = self.passes(depth, 12 * 12)
        return PATCH * max(
            side
            for least, side in SIDES.items()
            if passes >= least or (pictures and affords_all_tuning(side**2))
        )

    def _visits(self, frozen_blocks: int, patches: float) -> float:
        """How many pictures it can tune on, counting each as often as it comes."""
        # The last block computes the class token alone, and going back costs twice as much again.
        return self.passes(3 * (self.architecture.num_hidden_layers - frozen_blocks - 0.8), patches)

    def sizes(self, settings: Run, data: GroupedImages) -> dict[str, Any]:
        """By flag."""
        depth, shape = self.architecture.num_hidden_layers, data.image_shape
        if (frozen := settings.pretrained.frozen_blocks or 0) >= depth:
            raise SettingError(f"The trunk has {depth} blocks: give fewer --frozen_blocks.")
        own_side, side = math.sqrt(shape[0] * shape[1]), float(self.side())
        if is_limited := self.operations < math.inf:
            affordable = self.side(data.class_sizes.tolist())
            has_time = affordable == PATCH * max(SIDES.values())
            enlarged = (MOST_ENLARGED_WITH_TIME if has_time else MOST_ENLARGED) * own_side
            side = max(min(side, max(PATCH * SIDES[0], enlarged)), min(own_side, affordable))
            # Enlarged pictures are unlike those that it knows, so more of it has to change.
            frozen = depth // 4 if side - own_side >= PATCH else depth // 2
        # Pictures that were prepared for the trunk are not scaled twice.
        scale = 1 if abs(side - own_side) < PATCH else side / own_side
        size = min(PATCH * round(max(shape[:2]) * scale / PATCH), 518)
        patches = math.prod(grid_of(shape, settings.pretrained.trunk_size or size))
        least = CPU_TOKEN_SHARE if is_limited else GPU_TOKEN_SHARE
        share = round(min(max(least, FEWEST_TOKENS / patches), 1.0), 1)
        return {"trunk_size": size, "frozen_blocks": frozen, "token_share": share}

    def tuning(self, settings: Run, data: GroupedImages, replicas: int) -> dict[str, Any]:
        """The words of a stage that tunes the trunk, at the sizes in `settings`."""
        trunk, classes = settings.pretrained, len(data.class_sizes)
        assert trunk.trunk_size and trunk.token_share and trunk.frozen_blocks is not None
        depth, rate = self.architecture.num_hidden_layers, _by_classes(RATES, classes)
        patches = trunk.token_share * math.prod(grid_of(data.image_shape, trunk.trunk_size))
        affordable = TUNING_SHARE * self._visits(trunk.frozen_blocks, patches)
        useful = _by_classes(EPOCHS, classes) * len(data.images)
        images = min(affordable, useful) / ENOUGH_STEPS
        if not trunk.frozen_blocks:
            size = self.architecture.hidden_size * depth
            images, rate = min(images, WHOLE_IMAGES * SMALL_SIZE / size), rate * WHOLE_RATE
        # A class that is smaller than its group would be padded, at the full price.
        members = USUAL_GROUP if np.median(data.class_sizes) >= USUAL_GROUP else 2
        groups = 4 * int(np.clip(images, *IMAGES_A_STEP) / members / 4)
        groups = replicas * math.ceil(groups / replicas)
        return TUNING | {
            "learning_rate": f"{rate:.2g}",
            "group_size": members,
            "batch_size": groups,
            "most_steps": min(STEPS_A_CLASS * classes, math.ceil(useful / groups / members)),
        }


def _by_classes(values: Mapping[int, float], classes: int) -> float:
    return float(np.interp(np.log(classes), np.log([*values]), [*values.values()]))


def grid_of(shape: ImageShape, trunk_size: int) -> tuple[int, int]:
    """The rows and columns of patches."""
    rows, columns = (
        max(1, round(side * trunk_size / max(shape[:2]) / PATCH)) for side in shape[:2]
    )
    return rows, columns
