"""Tells a picture from the mid-grey on which it was centred."""

import numpy as np
from numpy.typing import NDArray

from gvae_tf.data.resize import PADDING_GREY


def picture_lines(images: NDArray[np.uint8]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """For `[N, H, W, C]`, the rows `[N, H]` and the columns `[N, W]` that are not padding."""
    count, height, width, channels = images.shape
    shown = (images != PADDING_GREY).reshape(count, height, -1)
    columns = shown.any(axis=1).reshape(count, width, channels).any(axis=2)
    return _between_margins(shown.any(axis=2)), _between_margins(columns)


def _between_margins(shown: NDArray[np.bool_]) -> NDArray[np.bool_]:
    # A picture that is all mid-grey has no margin.
    first, after = shown.argmax(axis=1), shown[:, ::-1].argmax(axis=1)
    lines = np.arange(shown.shape[1])
    return (lines >= first[:, None]) & (lines < len(lines) - after[:, None])
