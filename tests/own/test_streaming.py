import collections
import dataclasses

import numpy as np
import pytest

from gvae_tf.data import group_batches
from gvae_tf.data.stored_images import StoredImages
from gvae_tf.errors import UserError


def on_disk(data, path):
    data.images.tofile(path)
    return dataclasses.replace(data, images=StoredImages(path, data.images.shape, "uint8"))


def test_batches_from_disk_are_those_from_memory(numbered, tmp_path):
    data = numbered(1, 3, 40, 7)
    stored = on_disk(data, tmp_path / "rows")
    assert stored.fingerprint == data.fingerprint
    batches = (
        list(
            group_batches(d.some_classes(3), lookalikes=2, first_step=9).take(3).as_numpy_iterator()
        )
        for d in (data, stored)
    )
    np.testing.assert_equal(*batches)


def test_a_cut_file_is_refused(numbered, tmp_path):
    stored = on_disk(numbered(4, 4), tmp_path / "rows")
    (tmp_path / "rows").write_bytes(b"cut")
    with pytest.raises(UserError, match="is damaged"):
        stored.images[5:]


def test_a_window_keeps_a_group_to_nearby_frames(numbered):
    batch = next(group_batches(numbered(2, 60), 3, 2000, window=5).as_numpy_iterator())
    frames, long = batch["images"][..., 0, 0, 0], batch["class_id"] == 1
    assert set(np.ptp(frames[long], axis=1)) == {2, 3, 4}
    assert set(frames[long].ravel()) == set(range(2, 62))
    assert (batch["mask"].sum(axis=1) == np.where(long, 3, 2)).all()


def test_an_excerpt_thins_the_largest_classes(numbered):
    data = numbered(2, 5, 100, 50)
    part = data.excerpt(classes=10, images=48)
    assert part.class_sizes.tolist() == [2, 5, 20, 20]
    assert collections.Counter(data.class_ids[part.images.ravel()]) == {0: 2, 1: 5, 2: 20, 3: 20}
    assert len(data.excerpt(classes=3, images=1000).class_sizes) == 3
    assert data.excerpt(classes=4, images=157).fingerprint == data.fingerprint
