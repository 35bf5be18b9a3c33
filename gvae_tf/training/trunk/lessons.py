"""The stages of a run with a trunk. Each trains a small model around the layers that it changes."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gvae_tf.config import Run
from gvae_tf.config.models import ContrastiveSettings
from gvae_tf.config.training import SCRATCH_PART, TRUNK_PART, Stage
from gvae_tf.config.trunks import SCRATCH, SOURCES, UNTUNED
from gvae_tf.data import GroupedImages
from gvae_tf.data.groups import Cached
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import EffectiveDims, by_spread
from gvae_tf.models import GroupModel
from gvae_tf.models.contrastive import Contrastive
from gvae_tf.models.trunk_tuner import TrunkTuner
from gvae_tf.networks.dinov2 import Dinov2
from gvae_tf.networks.inventory import assign, named_variables
from gvae_tf.networks.trunk_encoder import SCRATCH_DIMS, TrunkEncoder
from gvae_tf.training.device import Device
from gvae_tf.training.history import Pick
from gvae_tf.training.lessons import Lesson, Lessons
from gvae_tf.training.trunk.features import AT_ONCE, Features
from gvae_tf.training.trunk.head import FittedHead, Labelled, fit_head

TRAINING_BYTES, VALIDATION_BYTES = 7 * 2**29, 2**29
DRAWING_PARTS = {"decoder", "transformation_encoder"}
# A head's validation pictures: half as many as it is fitted on, within these bounds.
FEWEST_JUDGED, MOST_JUDGED = 64, 800


class TrunkLessons(Lessons):
    """`untuned` is the trunk as it was before any tuning."""

    def __init__(
        self,
        model: GroupModel,
        settings: Run,
        data: GroupedImages,
        choosing: GroupedImages | None,
        device: Device,
        untuned: Dinov2,
    ) -> None:
        super().__init__(model, settings, data, choosing)
        self._encoder, self._untuned, self._device = model.encoder, untuned, device
        self._precision = settings.pretrained.trunk_precision or device.precision
        self._all_choosing = choosing
        self._hold_out(None)
        # The latest head's pictures and their features, until a stage changes those.
        self._fitted_on: tuple[int | None, Labelled] | None = None

    def of(self, stage: Stage, number: int) -> Lesson:
        fitted_on, self._fitted_on = self._fitted_on, None
        seed = self._seed(number)
        if stage.held_out != self._held_out:
            self._hold_out(stage.held_out)
            fitted_on = None
        if stage.trains == TRUNK_PART:
            return self._tuning(stage, seed)
        if stage.trains == SCRATCH_PART:
            return self._from_scratch(stage, seed)
        if stage.trains and DRAWING_PARTS.issuperset(stage.trains.split(",")):
            known = fitted_on[1] if fitted_on and fitted_on[0] == stage.pictures else None
            return self._sharpened(self._drawing(stage, seed, known), number)
        whole = self._whole(self._coder, stage, self._training.data, self.validation)
        return self._sharpened(whole, number)

    def fit_head(self, stage: Stage) -> Pick:
        if stage.held_out != self._held_out:
            self._hold_out(stage.held_out)
        listed = stage.sources.split(",") if stage.sources else SOURCES
        sources, count = [source for source in SOURCES if source in listed], stage.pictures
        training = self._labelled(self._training, sources, count)
        judged = int(np.clip((count or 2 * MOST_JUDGED) // 2, FEWEST_JUDGED, MOST_JUDGED))
        validation = self._labelled(self._choosing, sources, judged) if self._choosing else None
        fitted, pick = fit_head(training, validation, self._encoder.content_dims)

        if UNTUNED in pick.sources:
            assign(self._encoder.trunk, named_variables(self._untuned), "")
        head, kernels = self._encoder.head, {_branch(k): v for k, v in fitted.kernels.items()}
        for branch, kernel in head.kernels.items():
            kernel.assign(kernels.get(branch, np.zeros(kernel.shape)))
        head.bias.assign(fitted.bias)
        head.log_variances.assign(fitted.log_variances)
        features = {_branch(source): training.features[source] for source in pick.sources}
        self._fitted_on = count, training._replace(features=features)
        return pick

    def _hold_out(self, classes: int | None) -> None:
        """So many training classes take the place of the validation classes."""
        training, choosing, self._held_out = self.data, self._all_choosing, classes
        if classes:
            held = self.data.in_some_classes(min(classes, len(self.data.class_sizes) // 2))
            training, choosing = self.data.subset(~held), self.data.subset(held)
            # A class needs one picture to be known by and one to be named.
            choosing = choosing.first(MOST_JUDGED) if (choosing.class_sizes > 1).sum() > 1 else None
        self._training = Features(training, self._encoder, self._precision, TRAINING_BYTES)
        self._choosing: Features | None = None
        if choosing:
            self._choosing = Features(choosing, self._encoder, self._precision, VALIDATION_BYTES)

    def _tuning(self, stage: Stage, seed: int) -> Lesson:
        trunk, shape, dims = self._encoder.trunk, self.model.image_shape, self._encoder.content_dims
        data = self._training.data.first(stage.pictures)
        encoder = TrunkEncoder(shape, dims, trunk=trunk)
        encoder.head.trainable = False
        # On a CPU, two halves of a batch side by side leave no core waiting for the other.
        own_images = stage.images_a_step // self._device.cluster.replicas
        lanes = 1 if self._device.is_gpu or own_images % 2 else 2
        share = self.settings.pretrained.token_share
        tuner = TrunkTuner(shape, dims, (encoder,), seed=seed, token_share=share, lanes=lanes)

        def watch() -> EffectiveDims:
            return EffectiveDims(len(by_spread(self._training.of_trunk(trunk, AT_ONCE)[:, :dims])))

        stage = self._thinned(dataclasses.replace(stage, trains=None), data)
        cached = self._training.tokens(stage.pictures)
        return Lesson(Coder(tuner), stage, data, watch, None, cached, self._precision)

    def _from_scratch(self, stage: Stage, seed: int) -> Lesson:
        encoder, options = self._encoder, ContrastiveSettings.among(vars(self.model.settings))
        options |= {"content_dims": SCRATCH_DIMS, "networks": (encoder.scratch,), "seed": seed}
        coder = Coder(Contrastive(encoder.small_shape, **options))
        validation = self._choosing.small if self._choosing and self.validation else None
        stage = dataclasses.replace(stage, trains=None)
        return self._whole(coder, stage, self._training.small, validation)

    def _drawing(self, stage: Stage, seed: int, known: Labelled | None) -> Lesson:
        """Only the stage's `pictures` pass through the trunk. A group is drawn from its pooled
        content, so every other picture of their classes can borrow a classmate's."""
        encoder, head = self._encoder, self._encoder.head
        kernels = {
            name: one.numpy() for name, one in head.kernels.items() if name not in encoder.unread
        }
        known = known or self._labelled(self._training, [*kernels], stage.pictures)
        means = FittedHead(kernels, head.bias.numpy(), np.zeros(0)).content(known.features)
        posteriors = np.hstack([means, np.broadcast_to(head.log_variances.numpy(), means.shape)])

        is_small = encoder.small_shape == self.model.drawn_shape
        data = self._training.small if is_small else self._training.data
        data, rows = _with_classmates(data, self._training.data.first(stage.pictures))
        size = None if is_small else encoder.shrink.size
        partial = TrunkEncoder(
            data.image_shape, encoder.content_dims, size, transformation=encoder.transformation
        )
        model = self.model.with_networks(
            (partial, self.model.decoder), image_shape=data.image_shape, seed=seed
        )
        whole = self._whole(Coder(model), dataclasses.replace(stage, pictures=None), data, None)

        def watch() -> EffectiveDims:
            return dataclasses.replace(whole.watch(), content=len(by_spread(means)))

        return dataclasses.replace(whole, watch=watch, cached=Cached(posteriors, rows))

    def _labelled(self, features: Features, names: Sequence[str], count: int | None) -> Labelled:
        def of(name: str) -> NDArray[Any]:
            if name == SCRATCH:
                return features.of_scratch(count)
            return features.of_trunk(
                self._untuned if name == UNTUNED else self._encoder.trunk, count
            )

        class_ids = features.data.class_ids[np.sort(features.data.in_order_of_use[:count])]
        return Labelled({name: of(name) for name in names}, np.unique_inverse(class_ids)[1])


def _branch(source: str) -> str:
    return SCRATCH_PART if source == SCRATCH else TRUNK_PART


def _with_classmates(
    data: GroupedImages, coded: GroupedImages
) -> tuple[GroupedImages, NDArray[np.int64]]:
    """The pictures of `data` whose class is in `coded`, and for each a classmate's row there."""
    assert data.class_names is not None and coded.class_names is not None
    if not (shared := np.isin(data.class_names, coded.class_names)).all():
        data = data.subset(shared[data.class_ids])
    numbers = {name: number for number, name in enumerate(coded.class_names)}
    classes = np.array([numbers[name] for name in data.labels()])
    return data, coded.class_starts[classes] + np.arange(len(classes)) % coded.class_sizes[classes]
