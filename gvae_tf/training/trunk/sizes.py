"""Fits a trunk's sizes to the budget, the machine and the pictures."""

import dataclasses
import math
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
# Small pictures are enlarged, but not by more than this.
MOST_ENLARGED = 1.75
TUNING = {"trains": TRUNK_PART, "optimizer": "adam", "weight_decay": 0, "adam_beta_2": 0.999}
TUNING |= {"schedule": "linear", "lookalikes": 4}
# Few classes are soon learnt, and then what the trunk knew is lost. So they get a lower rate and
# fewer steps, and the time that this saves goes to more patches and then to larger batches.
RATES = {10: 2e-5, 100: 5e-5, 1000: 1e-4}
STEPS_A_CLASS = 16
TOKEN_SHARES, IMAGES_A_STEP = (0.3, 0.6), (32, 128)
# Tuned whole, a trunk needs a lower rate, and about 5 GB for so many pictures in DINOv2-small.
WHOLE_RATE, WHOLE_IMAGES, SMALL_SIZE = 0.4, 64, 384 * 12
# About this share of a run's operations goes to the steps of tuning.
TUNING_SHARE = 0.55


@dataclasses.dataclass(frozen=True)
class Work:
    """The floating-point `operations` that a run can spend on a trunk of that `architecture`."""

    operations: float
    architecture: Architecture

    @classmethod
    def of(cls, settings: Run, architecture: Architecture, device: Device) -> "Work":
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

    @property
    def side(self) -> int:
        """In pixels."""
        passes = self.passes(self.architecture.num_hidden_layers, 12 * 12)
        return PATCH * max(side for least, side in SIDES.items() if passes >= least)

    def sizes(self, settings: Run, data: GroupedImages) -> dict[str, Any]:
        """By flag."""
        depth, shape = self.architecture.num_hidden_layers, data.image_shape
        if (frozen := settings.pretrained.frozen_blocks or 0) >= depth:
            raise SettingError(f"The trunk has {depth} blocks: give fewer --frozen_blocks.")
        own_side, side = math.sqrt(shape[0] * shape[1]), float(self.side)
        if self.operations < math.inf:
            side = min(side, max(PATCH * SIDES[0], MOST_ENLARGED * own_side))
            frozen = depth // 2
        # Pictures that were prepared for the trunk are not scaled twice.
        scale = 1 if abs(side - own_side) < PATCH else side / own_side
        size = min(PATCH * round(max(shape[:2]) * scale / PATCH), 518)
        images = self._images_a_step(data, size, frozen, TOKEN_SHARES[0])
        share = np.clip(TOKEN_SHARES[0] * images / IMAGES_A_STEP[0], *TOKEN_SHARES).round(1)
        share = share if self.operations < math.inf else 1.0
        return {"trunk_size": size, "frozen_blocks": frozen, "token_share": share}

    def tuning(self, settings: Run, data: GroupedImages, replicas: int) -> dict[str, Any]:
        """The words of a stage that tunes the trunk, at the sizes in `settings`."""
        trunk, classes = settings.pretrained, len(data.class_sizes)
        assert trunk.trunk_size and trunk.token_share and trunk.frozen_blocks is not None
        images = self._images_a_step(data, trunk.trunk_size, trunk.frozen_blocks, trunk.token_share)
        # A class that is smaller than its group would be padded, at the full price.
        members = USUAL_GROUP if np.median(data.class_sizes) >= USUAL_GROUP else 2
        rate = np.interp(np.log(classes), np.log([*RATES]), [*RATES.values()])
        if not trunk.frozen_blocks:
            size = self.architecture.hidden_size * self.architecture.num_hidden_layers
            images, rate = min(images, WHOLE_IMAGES * SMALL_SIZE / size), rate * WHOLE_RATE
        groups = 4 * int(np.clip(images, *IMAGES_A_STEP) / members / 4)
        return TUNING | {
            "learning_rate": f"{rate:.2g}",
            "group_size": members,
            "batch_size": replicas * math.ceil(groups / replicas),
            "most_steps": STEPS_A_CLASS * classes,
        }

    def _images_a_step(self, data: GroupedImages, size: int, frozen: int, share: float) -> float:
        """That it affords in the most steps that these classes should get."""
        patches = share * math.prod(grid_of(data.image_shape, size))
        # The last block computes the class token alone, and going back costs twice as much again.
        passes = self.passes(3 * (self.architecture.num_hidden_layers - frozen - 0.8), patches)
        return TUNING_SHARE * passes / (STEPS_A_CLASS * len(data.class_sizes))


def grid_of(shape: ImageShape, trunk_size: int) -> tuple[int, int]:
    """The rows and columns of patches."""
    rows, columns = (
        max(1, round(side * trunk_size / max(shape[:2]) / PATCH)) for side in shape[:2]
    )
    return rows, columns
