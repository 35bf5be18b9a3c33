"""What a measure is given, and what it declares."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.typing import NDArray

from gvae_tf.data.dataset import Factors
from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import Trials, few_shot
from gvae_tf.models import AnyCodes

# From pictures to the class tokens of a run's trunk before tuning.
Untuned = Callable[[Any], NDArray[Any]]


@dataclasses.dataclass(frozen=True)
class Scored:
    """A model and held-out data. `scores.score` describes the fields."""

    coder: Coder
    data: GroupedImages
    codes: AnyCodes
    by_class: bool
    training: GroupedImages | None
    factors: Factors | None
    untuned: Untuned | None = None
    has_pose: bool = True
    uses_hub: bool = False
    all_measures: bool = False

    @property
    def swaps(self) -> bool:
        return self.coder.model.swaps and self.has_pose

    @functools.cached_property
    def trials(self) -> dict[int, Trials]:
        return few_shot(self.codes.content, self.data.class_ids)


class Measure(NamedTuple):
    """Attributes:
    name: its key in metrics.json. A name that `Scores` lacks goes under `others`, as a number.
    needs: whether the model and the data allow it.
    title, meaning, as_text: for a row of the report. Without a title, it has none.
    """

    name: str
    compute: Callable[[Scored], Any]
    needs: Callable[[Scored], object] = lambda _: True
    title: str = ""
    meaning: str = ""
    as_text: Callable[[Any], str] = "{:.4f}".format
