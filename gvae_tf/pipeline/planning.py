"""Fills in the settings that a new run leaves open: its trunk, decoder, sizes and stages."""

import math
from typing import Any

from gvae_tf.config import Run
from gvae_tf.config.data import ARRAYS, DEFAULT_SIDE, OWN_SHAPE, Folder
from gvae_tf.config.networks import UNET
from gvae_tf.config.settings import OWN
from gvae_tf.config.training import HEAD_PART, TRUNK_PART
from gvae_tf.config.trunks import AUTO, DEFAULT_TRUNK, NONE, PERCEIVER
from gvae_tf.data import GroupedImages
from gvae_tf.data.own.from_files import training_class_sizes
from gvae_tf.errors import SettingError
from gvae_tf.evaluation.shared_pose import has_pose
from gvae_tf.networks.hub import UnreachableError
from gvae_tf.networks.pretrained import (
    Architecture,
    architecture_in,
    trunk_folder,
)
from gvae_tf.networks.resnet import load_resnet
from gvae_tf.networks.scaling import with_longer_side
from gvae_tf.training import plans
from gvae_tf.training.device import Device
from gvae_tf.training.drawing import group_change_for, operations, width_for
from gvae_tf.training.run_directory import RunDirectory
from gvae_tf.training.stages import OWN_TERMS
from gvae_tf.training.trunk.sizes import Work
from gvae_tf.training.trunk.speed import quicker_precision
from gvae_tf.training.trunk.untuned import architecture_of

# What a run takes over from the one in `init_from`, if that has chosen them.
INHERITED = ("encoder_size", "decoder_size", "trunk_size", "frozen_blocks", "token_share")
# A trunk, a small network, a head and a decoder each take one.
FEWEST_STEPS = 4
POSE_NARROWING = 4


class Plan:
    """It comes in two parts, since the data is prepared at the size that the trunk needs.

    Attributes:
        settings: ready for preparing the data, and after `complete` for training.
        planned: the names of the settings that it has filled in.
        note: why `auto` has found no trunk.
    """

    def __init__(self, settings: Run, run: RunDirectory, device: Device) -> None:
        self.settings, self.note, self._device = settings, "", device
        self.planned: list[str] = []
        self._races = settings.pretrained.trunk == AUTO
        architecture = self._inherit(run) if settings.training.init_from else self._find_trunk()
        if architecture and not settings.pretrained.trunk_precision:
            is_settled = device.is_gpu or settings.device.precision
            self._fill(trunk_precision=device.precision if is_settled else quicker_precision())
        self._work = architecture and Work.of(self.settings, architecture, device)
        if self._work:
            self._fill(image_size=f"{OWN_SHAPE}{self._work.side(_listed_class_sizes(settings))}")
        elif settings.dataset != ARRAYS:
            self._fill(image_size=DEFAULT_SIDE)

    def complete(self, data: GroupedImages, validates: bool) -> None:
        """`validates` says whether there are validation classes to choose by."""
        settings = self.settings
        is_staged = settings.draws and self._obstacle() is None and not data.are_vectors
        if is_staged and not settings.training.stages:
            self._fill(has_pose=has_pose(data))
            if settings.networks == "conv":
                self._fill(decoder=UNET)
        if self._work:
            self._complete_with_trunk(self._work, data, validates)
        else:
            if is_staged:
                self._fill(stages=plans.from_scratch(self.settings, data, self._operations))
            if any(s.trains in OWN_TERMS or s.held_out or s.sources for s in self.settings.stages):
                raise SettingError("These --stages are those of a run with a trunk: give --trunk.")
        if self.settings.sees_pictures:
            self._complete_decoder(data)

    def _complete_with_trunk(self, work: Work, data: GroupedImages, validates: bool) -> None:
        height, width, _ = data.image_shape
        if "image_size" in self.planned:
            self.settings = self.settings.replacing(image_size=f"{width}x{height}")
            # Only the trunk gains from the larger pictures.
            if max(height, width) > DEFAULT_SIDE:
                self._fill(encoder_size=DEFAULT_SIDE, decoder_size=DEFAULT_SIDE)
        self._fill(**work.sizes(self.settings, data))
        choices = self._device.cluster.replicas, self._races, validates
        self._fill(stages=plans.with_trunk(self.settings, data, work, *choices))

    def _complete_decoder(self, data: GroupedImages) -> None:
        if data.are_vectors:
            raise SettingError(f"--decoder={UNET} draws pictures, and these are vectors.")
        settings = self.settings
        shape = with_longer_side(data.image_shape, settings.values().get("decoder_size"))
        self._fill(decoder_width=width_for(plans.left_to_draw(settings, self._operations), shape))
        self._fill(group_change=group_change_for(data.class_sizes))
        # An encoder that comes from another run has its layers already.
        if not settings.training.init_from:
            self._fill(
                pose_width=math.ceil(self.settings.values()["decoder_width"] / POSE_NARROWING)
            )
        if settings.training.has_pose is False or settings.pretrained.perceptual == NONE:
            return
        try:
            load_resnet(settings.pretrained.perceptual or PERCEIVER)
            self._fill(perceptual=PERCEIVER)
        except UnreachableError:
            if settings.pretrained.perceptual:
                raise
            self._fill(perceptual=NONE)

    @property
    def _operations(self) -> float:
        return operations(self.settings, self._device)

    def _fill(self, **values: Any) -> None:
        """Those that are open, and that the run's parts take."""
        given = self.settings.values()
        self.settings = self.settings.replacing(**values | given)
        self.planned += sorted(self.settings.values().keys() - given.keys())

    def _find_trunk(self) -> Architecture | None:
        name = self.settings.pretrained.trunk
        if name == NONE:
            return None
        try:
            if not (why := self._obstacle() or self._obstacle_to_trunk()):
                folder = trunk_folder(name := DEFAULT_TRUNK if self._races else name)
                self.settings = self.settings.replacing(trunk=name)
                return architecture_in(folder)
        except UnreachableError:
            if not self._races:
                raise
            why = f"{DEFAULT_TRUNK} could not be downloaded"
        if not self._races:
            raise SettingError(f"This run can have no --trunk, because {why}.")
        self.note = f"It has no pretrained trunk and trains from scratch, because {why}."
        self.settings = self.settings.replacing(trunk=NONE)
        return None

    def _inherit(self, run: RunDirectory) -> Architecture | None:
        source = run.with_path(self.settings.training.init_from or "")
        earlier = source.read_settings()
        theirs, name = earlier.pretrained.trunk, self.settings.pretrained.trunk
        if name not in (AUTO, theirs):
            raise SettingError(f"{source.path} has --trunk={theirs}: give that to start from it.")
        self.settings = self.settings.replacing(trunk=theirs)
        self._fill(pose_width=earlier.values().get("pose_width"))
        if self.settings.training.init_part == "all" and earlier.networks == self.settings.networks:
            if isinstance(self.settings.model_options, type(earlier.model_options)):
                self._fill(decoder=earlier.decoder or earlier.networks)
            self._fill(**earlier.decoder_options.values())
        if theirs == NONE:
            return None
        if why := self._obstacle() or self._obstacle_to_trunk():
            raise SettingError(f"This run cannot take the trunk of {source.path}, because {why}.")
        height, width, _ = source.read_manifest().model_config["image_shape"]
        self._fill(
            image_size=f"{width}x{height}", **{n: earlier.values().get(n) for n in INHERITED}
        )
        return architecture_of(source.untuned_trunk)

    def _obstacle(self) -> str | None:
        """To training the content before all else."""
        settings = self.settings
        if settings.model == OWN or not settings.model_options.CONTENT_FIRST:
            return "only contrastive_gvae and contrastive can tune one"
        if (settings.encoder or settings.networks) != "conv":
            return "it has an encoder other than conv"
        return None

    def _obstacle_to_trunk(self) -> str | None:
        if self._device.cluster.workers > 1:
            return "it runs on several machines"
        if self._races and self.settings.training.stages:
            parts = {stage.trains for stage in self.settings.stages}
            return None if parts & {TRUNK_PART, HEAD_PART} else "none of its --stages trains one"
        is_short = (self.settings.training.steps or FEWEST_STEPS) < FEWEST_STEPS
        return f"it has fewer than {FEWEST_STEPS} steps" if is_short else None


def _listed_class_sizes(settings: Run) -> list[int]:
    """Empty unless a list of files tells them before the data is prepared."""
    options, location = settings.data_options, settings.data.data_dir
    if isinstance(options, Folder) and location and not options.image_size:
        return training_class_sizes(location, options)
    return []
