"""Whether a swap shows the right subject in the right pose, on data with or without views."""

import dataclasses

import numpy as np

from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.measure import Measure, Scored
from gvae_tf.evaluation.swap_error import drawn_for
from gvae_tf.networks.scaling import resized

SWAPS = 200


@dataclasses.dataclass(frozen=True)
class SwapRecognition:
    """Percentages, by the model's own encoder.

    Attributes:
        subject: of swaps that are named as their content's class, among one real picture of each.
        real_subject: the same for the content pictures themselves.
        pose: of swaps whose transformation is nearer the given one than their content picture's,
            among the half in which those two differ most.
    """

    subject: float
    real_subject: float
    pose: float


def swap_recognition(scored: Scored) -> SwapRecognition:
    data, codes, trials = scored.data, scored.codes, scored.trials[1]
    random, gallery, classes = np.random.RandomState(0), trials.gallery[0, :, 0], data.class_ids
    contents = random.choice(np.flatnonzero(trials.probed[0]), SWAPS)
    donors = np.array([random.choice(np.flatnonzero(classes != one)) for one in classes[contents]])
    drawn = drawn_for(scored.coder, data, codes, contents, donors)
    if not data.are_vectors:
        drawn = np.round(resized(np.float32(drawn), data.image_shape)).astype(np.uint8)
    found = scored.coder.encode(drawn)
    nearest = (directions(found.content) @ directions(codes.content[gallery]).T).argmax(axis=1)
    to_given, to_own = (
        np.linalg.norm(found.transformation - codes.transformation[one], axis=1)
        for one in (donors, contents)
    )
    # A picture that is in the given pose already could not show whether a swap follows it.
    change = np.linalg.norm(codes.transformation[donors] - codes.transformation[contents], axis=1)
    follows = (to_given < to_own)[change >= np.median(change)]
    right = classes[gallery[nearest]] == classes[contents], trials.correct[0, contents], follows
    return SwapRecognition(*(100 * float(one.mean()) for one in right))


SWAP_RECOGNITION = Measure(
    "swap_recognition", swap_recognition, needs=lambda scored: scored.swaps and 1 in scored.trials
)
