"""What metrics.json holds: a run's scores, and the facts that they stand on."""

import dataclasses
import json
from pathlib import Path

import pydantic

from gvae_tf.errors import UserError
from gvae_tf.evaluation.poses import Poses
from gvae_tf.evaluation.scores import Scores
from gvae_tf.migration import upgraded_results
from gvae_tf.models.declarations import Description


@dataclasses.dataclass(frozen=True, kw_only=True)
class Results(Scores):
    """Attributes:
    dataset, split: what was scored. A split of `train` has no scores: nothing was held out.
        `all` is every group of a folder that is new to the model.
    trained_on: the data set of the training.
    notes: what the data lacks.
    seconds, images_per_second: of the training loop, with its compiling and checkpoints.
    data_options: the flags that chose among the scored data, such as the angle left out.
    kept_step: of the model's weights, if they were chosen on validation classes.
    chose_checkpoint: true if those very classes are the scored ones.
    is_own_data: whether the run trained on this data set.
    poses: those that can be set, if the model swaps.
    """

    model: str
    about: Description
    dataset: str
    split: str
    trained_on: str
    notes: list[str]
    steps: int
    seconds: float
    images_per_second: float
    device: str
    data_options: dict[str, int] = dataclasses.field(default_factory=dict)
    kept_step: int | None = None
    scored_fingerprint: str | None = None
    chose_checkpoint: bool = False
    is_own_data: bool = True
    poses: Poses | None = None


def read_results(path: Path) -> Results:
    try:
        stored = upgraded_results(json.loads(path.read_bytes()))
        return pydantic.TypeAdapter(Results).validate_python(stored)
    except (FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged: launch.evaluate writes it anew.") from error
