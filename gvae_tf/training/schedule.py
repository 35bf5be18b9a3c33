"""The budget, and the learning rate that fits itself to it."""

from gvae_tf.training.history import History
from gvae_tf.training.settings import Settings

WARM_UP_STEPS = 50
DECAY_SHARE = 0.5


def spent(settings: Settings, history: History) -> float:
    """The share of the budget that is used: 1 or more when training is over."""
    if settings.minutes is not None:
        return history.seconds / (60 * settings.minutes)
    return history.step / settings.steps if settings.steps else 1.0


def learning_rate(settings: Settings, history: History) -> float:
    """Under `decay`: a warm-up, a plateau, and a line to zero over the budget's second half."""
    if settings.schedule == "constant":
        return settings.learning_rate
    warm_up = (history.step + 1) / WARM_UP_STEPS
    decay = (1 - spent(settings, history)) / DECAY_SHARE
    return settings.learning_rate * min(warm_up, 1.0, decay)
