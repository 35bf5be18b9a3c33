"""What each stage trains, and on what."""

import dataclasses
from collections.abc import Callable

from gvae_tf.config import Run
from gvae_tf.config.training import Stage
from gvae_tf.data import GroupedImages
from gvae_tf.data.groups import Cached
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import EffectiveDims, effective_dims
from gvae_tf.models import GroupModel
from gvae_tf.training.history import Pick

HEALTH_IMAGES = 128


@dataclasses.dataclass(frozen=True)
class Lesson:
    """Attributes:
    coder: of the model to train: the run's, or a smaller one that shares layers with it.
    stage: as it applies to that model.
    watch: counts the effective dimensions.
    validation: on which the best weights are kept.
    precision: in place of the device's.
    """

    coder: Coder
    stage: Stage
    data: GroupedImages
    watch: Callable[[], EffectiveDims]
    validation: GroupedImages | None = None
    cached: Cached | None = None
    precision: str | None = None


class Lessons:
    """Each stage trains the run's own model. `choosing` are the validation classes that may choose
    among weights."""

    def __init__(
        self,
        model: GroupModel,
        settings: Run,
        data: GroupedImages,
        choosing: GroupedImages | None = None,
    ) -> None:
        self.model, self.settings, self.data = model, settings, data
        self.validation = choosing if settings.training.keep == "best" else None
        self._coder = Coder(model)

    def of(self, stage: Stage, number: int) -> Lesson:
        """`number` is the stage's place in the run."""
        return self._whole(self._coder, stage, self.data, self.validation)

    def fit_head(self, stage: Stage) -> Pick:
        raise NotImplementedError

    def _whole(
        self, coder: Coder, stage: Stage, data: GroupedImages, validation: GroupedImages | None
    ) -> Lesson:
        watched, some = data.sample(HEALTH_IMAGES), data.first(stage.pictures)
        stage = self._thinned(stage, some)
        return Lesson(coder, stage, some, lambda: effective_dims(coder.encode(watched)), validation)

    def _thinned(self, stage: Stage, some: GroupedImages) -> Stage:
        """Among fewer of a clip's frames, a window spans the same time with fewer."""
        if stage.window is None:
            return stage
        share = some.class_sizes.mean() / self.data.class_sizes.mean()
        return dataclasses.replace(stage, window=max(2, round(stage.window * share)))
