import numpy as np
import pytest
from scipy import stats

from gvae_tf.data import GroupedImages, group_batches, lookalikes

SHADES = np.random.default_rng(0).permutation(200).astype(np.uint8)
DATA = GroupedImages(
    np.tile(SHADES.repeat(2)[:, None, None, None], (1, 3, 3, 1)), np.arange(400) // 2
)


def classes(steps, **arguments):
    batches = group_batches(DATA, group_size=2, **arguments).take(steps).as_numpy_iterator()
    return np.array([batch["class_id"] for batch in batches])


def test_a_set_looks_alike_and_neighbours_in_the_batch_do_not():
    shades = SHADES[classes(50, batch_size=16, lookalikes=4)].astype(int)
    assert np.median(abs(shades[:, 4:8] - shades[:, :4])) < 10
    assert np.median(abs(np.diff(shades))) > 40


def test_every_class_is_equally_likely_and_a_set_has_other_classes_than_its_first():
    drawn = classes(1, batch_size=7999, lookalikes=2)[0]
    assert stats.chisquare(np.bincount(drawn[4000:])).pvalue > 0.001
    assert (drawn[:3999] != drawn[4000:]).all()


@pytest.mark.parametrize("at_once", [1, 64, 2048])
def test_the_order_holds_each_class_once(at_once, monkeypatch):
    monkeypatch.setattr(lookalikes, "CLASSES_AT_ONCE", at_once)
    assert sorted(lookalikes.in_order_of_likeness(DATA)) == list(range(200))
