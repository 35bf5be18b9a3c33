"""Tells which checkpoint is the best."""

from typing import Any

from numpy.typing import NDArray

from gvae_tf.evaluation.few_shot import few_shot
from gvae_tf.training.history import History, Validation

GALLERIES = 20


def is_best_so_far(history: History, content: NDArray[Any], class_ids: NDArray[Any]) -> bool:
    """Adds the validation classes' 1-shot to `history`.

    A score within one s.d. of the highest is no worse, and the later model draws better.
    """
    score = few_shot(content, class_ids, [1], GALLERIES)[1].score_by_class
    history.validations.append(Validation(history.step, score))
    highest = max((look.one_shot for look in history.validations), key=lambda score: score.mean)
    return score.mean >= highest.mean - highest.std
