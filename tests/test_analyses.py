"""The analyses, on a world so simple that their answers are known."""

from types import SimpleNamespace

import numpy as np
import pytest

from gvae_tf.data import GroupedImages
from gvae_tf.evaluation import pictures
from gvae_tf.evaluation.baselines import histogram_code, pixel_code
from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.few_shot import Trials
from gvae_tf.evaluation.health import EffectiveDims, collapse, effective_dims
from gvae_tf.evaluation.pictures import moved_by_principal_axis
from gvae_tf.evaluation.poses import AMOUNTS
from gvae_tf.evaluation.swap_error import swap_baselines, swap_error
from gvae_tf.evaluation.views import analyse_views, impact_index
from gvae_tf.models import Codes

CLASSES, VIEWS = np.divmod(np.arange(48), 8)[0], np.arange(48) % 4
# An image is two pixels: its class and its view.
WORLD = GroupedImages(
    (50 + 20 * np.stack([CLASSES, VIEWS], axis=1)).astype(np.uint8).reshape(-1, 1, 2, 1),
    CLASSES,
    views=np.array(["90", "-15", "0", "5"])[VIEWS],
    poses=VIEWS.astype(str),
)


class PerfectCoder(Coder):
    def __init__(self):
        self.model = SimpleNamespace(sees_pictures=False, image_shape=WORLD.image_shape)

    def transformations(self, images):
        return self.encode(images).transformation

    def encode(self, images):
        content, transformation = images[:, 0].astype(float).swapaxes(0, 1)
        return Codes(content, transformation, np.ones_like(content), np.ones_like(content))

    def decoder_output(self, content, transformation):
        return np.stack(np.broadcast_arrays(content, transformation), axis=-2)[..., None, :, :]

    def decode(self, content, transformation):
        return self.decoder_output(content, transformation).round().astype(np.uint8)


def test_swap_error_is_zero_for_a_perfect_model_and_counts_what_is_off():
    coder = PerfectCoder()
    codes = coder.encode(WORLD.images)
    assert swap_error(coder, WORLD, codes) == 0
    off = codes._replace(content=codes.content + 51)
    assert swap_error(coder, WORLD, off) == pytest.approx(0.2**2 / 2)
    assert swap_error(coder, GroupedImages(WORLD.images, CLASSES), codes) is None


def test_a_transformation_that_carries_the_class_gains_nothing():
    class Cheat(PerfectCoder):
        def decode(self, content, transformation):
            return transformation.reshape(-1, 1, 2, 1)

    pair = WORLD.subset(CLASSES < 2)
    codes = Codes(pair.images[:, 0, 0], pair.images.reshape(-1, 2), None, None)
    assert swap_error(Cheat(), pair, codes) == pytest.approx((20 / 255) ** 2 / 2)
    assert swap_error(Cheat(), WORLD.subset(CLASSES < 1), codes) is None


def test_swap_baselines_and_padding():
    pair = WORLD.subset(CLASSES < 2)
    errors = swap_baselines(pair, training=pair)
    assert errors["transformation_picture"] == pytest.approx((20 / 255) ** 2 / 2)
    assert errors["mean_of_pose"] == pytest.approx((10 / 255) ** 2 / 2)
    # Twice the variance of four views that lie 20 apart.
    assert errors["content_picture"] == pytest.approx(2 * 500 / 255**2 / 2, rel=0.05)
    images = np.pad(pair.images, [(0, 0), (2, 3), (1, 1), (0, 0)], constant_values=128)
    padded = GroupedImages(images, pair.class_ids, poses=pair.poses)
    assert swap_baselines(padded, training=padded) == pytest.approx(errors)


def test_a_swap_has_the_columns_content_and_the_rows_transformation():
    grid = pictures.swaps(PerfectCoder(), WORLD.images[[0, 9, 18]], WORLD.images[[47, 41]])
    assert grid.cells.reshape(2, 3, 2).tolist() == [
        [[50, 110], [70, 110], [90, 110]],
        [[50, 70], [70, 70], [90, 70]],
    ]


def test_interpolation_goes_beyond_both_ends():
    grid = pictures.interpolations(PerfectCoder(), *WORLD.images[[0, 16]], WORLD.images[[3]])
    assert grid.cells[0, :, 0, 0, 0].tolist() == list(range(30, 111, 10))
    assert (grid.cells[..., 1, 0] == 110).all()
    assert {column: int(image[0, 0, 0]) for column, image in grid.top.items()} == {2: 50, 6: 90}


def test_impact_index_follows_its_definition():
    codes = PerfectCoder().encode(WORLD.images)
    low, high = codes.content.mean() + np.array([-3, 3]) * codes.content.std()
    expected = [(high - low) / ((np.hypot(low, y) + np.hypot(high, y)) / 2) for y in (50, 110)]
    np.testing.assert_allclose(impact_index(PerfectCoder(), codes, 0, np.array([0, 3])), expected)


def test_views_show_where_a_code_fails_is_sure_and_matters():
    codes = PerfectCoder().encode(WORLD.images)
    codes.content_stddev[VIEWS == 1] = 0.5
    # Two splits: a gallery in view "90", which fails on "5", and one in "-15", which always does.
    gallery = WORLD.class_starts[None, :, None] + np.array([0, 1])[:, None, None]
    probed = np.arange(48) % 8 != np.array([[0], [1]])
    trials = Trials(gallery, probed, probed & (VIEWS != 3) & np.array([[True], [False]]), CLASSES)
    analysis = analyse_views(PerfectCoder(), WORLD, codes, trials)
    assert analysis.views == ["-15", "0", "5", "90"]
    assert analysis.success_by_probe == pytest.approx([200 / 3, 50, 0, 100 / 3])
    assert analysis.success_by_gallery == [0, None, None, pytest.approx(500 / 7)]
    assert analysis.precision == [[4, 1, 1, 1]]
    assert analysis.peak_views == ["90"]
    assert analysis.impact_ratios == pytest.approx([analysis.impact[0][3] / analysis.impact[0][2]])


@pytest.mark.parametrize(
    ("content", "transformation", "effective", "reason"),
    [
        ([1, 1, 1, 0.11, 0.09], [1, 0], (4, 1), None),
        ([1, 1, 1, 0.09, 0.09], [1, 1], (3, 2), "only 3 of 5 content dimensions are effective"),
        ([1, 1, 1, 1], [0.09], (4, 0), "no transformation dimension is effective"),
        ([1, 1], [1], (2, 1), None),
    ],
)
def test_health_rule(content, transformation, effective, reason):
    codes = Codes(np.outer([-1, 1], content) + 5, np.outer([-1, 1], transformation), None, None)
    assert effective_dims(codes) == EffectiveDims(*effective)
    assert collapse(effective_dims(codes), len(content)) == reason


def test_baseline_codes():
    images = np.zeros((2, 64, 64, 3), np.uint8)
    images[0, :2, :2] = (255, 40, 0)
    assert pixel_code(images).shape == (2, 32 * 32 * 3)
    assert pixel_code(images)[:, :4].tolist() == [[127.5, 20, 0, 0], [-127.5, -20, 0, 0]]
    counts = (histogram_code(images)[0] ** 2).round()
    assert {index: counts[index] for index in np.flatnonzero(counts)} == {0: 4092, 7 + 8: 4}


def test_a_principal_traversal_follows_the_line_on_which_the_codes_lie():
    line, along = np.array([0.6, 0.0, 0.8]), np.random.default_rng(0).normal(5, 2, size=(200, 1))
    (moved,) = moved_by_principal_axis(along * line + [0, 1, 0], image=3)
    expected = along.mean() + along.std() * np.array(AMOUNTS)
    np.testing.assert_allclose(np.sort(moved @ line), expected)
    np.testing.assert_allclose(moved - (moved @ line)[:, None] * line - [0, 1, 0], 0, atol=1e-9)
