"""How near a swap comes to the true picture, where poses are aligned between classes."""

import numpy as np

from gvae_tf.data.grouped_images import GroupedImages
from gvae_tf.evaluation.coder import Coder
from gvae_tf.models import Codes

SWAPS = 2000


def swap_error(coder: Coder, data: GroupedImages, codes: Codes) -> float | None:
    """The mean squared error, on pixels 0..1, of class A drawn in pose v against A's true picture.

    The content comes from a random image of A, the transformation from a random image in pose v.
    None if the data has no aligned poses.
    """
    if data.poses is None:
        return None
    random = np.random.RandomState(0)
    truths = random.randint(len(data.images), size=SWAPS)
    contents = [random.choice(np.flatnonzero(data.class_ids == a)) for a in data.class_ids[truths]]
    _, poses = np.unique(data.poses, return_inverse=True)
    transformations = [random.choice(np.flatnonzero(poses == v)) for v in poses[truths]]
    drawn = coder.decode(codes.content[contents], codes.transformation[transformations])
    return float(np.mean(np.square(drawn.astype(np.float32) - data.images[truths]))) / 255**2
