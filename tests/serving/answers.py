import io

import numpy as np
import tensorflow as tf
from PIL import Image


def assert_answer(answer, expected, rows=slice(None)):
    assert set(answer) == set(expected)
    for name, values in answer.items():
        values, wanted = np.asarray(values), np.asarray(expected[name])[rows]
        if name == "name":
            assert [*map(tf.compat.as_bytes, values)] == [*wanted]
            continue
        if name == "image_bytes":
            values = np.stack([Image.open(io.BytesIO(file), formats=["PNG"]) for file in values])
        assert (values.dtype, values.shape) == (wanted.dtype, wanted.shape)
        tolerance = 1 if values.dtype == np.uint8 else 1e-4
        np.testing.assert_allclose(np.float32(values), wanted, atol=tolerance, err_msg=name)
