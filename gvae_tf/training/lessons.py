"""What each stage trains, and on what."""

import dataclasses
from collections.abc import Callable

from gvae_tf.config import Run
from gvae_tf.config.training import Stage
from gvae_tf.config.trunks import NONE
from gvae_tf.data import GroupedImages
from gvae_tf.data.groups import Cached
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.health import EffectiveDims, effective_dims
from gvae_tf.models import GroupModel
from gvae_tf.models.sharpener import Sharpener
from gvae_tf.networks.resnet import ResNetStart, load_resnet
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
    among weights. `perceiver` gives the network that `--perceptual` names."""

    def __init__(
        self,
        model: GroupModel,
        settings: Run,
        data: GroupedImages,
        choosing: GroupedImages | None = None,
        perceiver: Callable[[str], ResNetStart] = load_resnet,
    ) -> None:
        self.model, self.settings, self.data, self._perceiver = model, settings, data, perceiver
        self.validation = choosing if settings.training.keep == "best" else None
        self._coder = Coder(model)

    def of(self, stage: Stage, number: int) -> Lesson:
        """`number` is the stage's place in the run."""
        lesson = self._whole(self._coder, stage, self.data, self.validation)
        return self._sharpened(lesson, number)

    def _seed(self, number: int) -> int:
        """A model takes the next seed too."""
        return (self.settings.training.seed + 2 * number) % 2**31

    def _sharpened(self, lesson: Lesson, number: int) -> Lesson:
        """With the perceptual loss, wherever the stage has the pixel loss."""
        name, model, terms = (
            self.settings.pretrained.perceptual,
            lesson.coder.model,
            lesson.stage.terms,
        )
        if (
            name in (None, NONE)
            or not model.sees_pictures
            or "reconstruction" not in (terms or model.TERMS)
        ):
            return lesson
        coder = Coder(Sharpener.around(model, self._perceiver(name or ""), self._seed(number)))
        stage = dataclasses.replace(lesson.stage, terms=terms and f"{terms},perceptual")
        return dataclasses.replace(lesson, coder=coder, stage=stage)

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
