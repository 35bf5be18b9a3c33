import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from gvae_tf.layers import ClassLeak, ClassSpread, Contrast

CODES = np.random.default_rng(0).normal(size=(4, 3, 5)).astype("f4")
MASK = np.array([[1, 1, 1], [1, 1, 0], [1, 0, 0], [1, 1, 1]], bool)
DIRECTIONS = CODES / np.linalg.norm(CODES, axis=-1, keepdims=True)


def gradient(layer, codes, *arguments, **keywords):
    codes = tf.constant(codes)
    with tf.GradientTape() as tape:
        tape.watch(codes)
        loss = tf.reduce_sum(layer(codes, *arguments, **keywords))
    return tape.gradient(loss, codes).numpy()


@pytest.mark.parametrize("class_ids", [None, [7, 3, 9, 7], [[1, 2], [1, 3], [1, 2], [2, 2]]])
def test_contrast_against_loops(class_ids):
    classes = class_ids or range(4)
    images = [(g, DIRECTIONS[g, k]) for g, k in np.argwhere(MASK)]
    expected = np.zeros(4)
    for group, anchor in images:
        rest = [(classes[g], anchor @ code / 0.3) for g, code in images if code is not anchor]
        others = [s for name, s in rest if name != classes[group]]
        losses = [logsumexp([s, *others]) - s for name, s in rest if name == classes[group]]
        expected[group] += np.mean(losses) if losses else 0

    layer = Contrast(weight=2.0, temperature=0.3)
    padded = np.where(MASK[..., None], CODES, np.nan)
    losses = layer(padded, class_ids and tf.constant(class_ids), mask=MASK)
    np.testing.assert_allclose(losses, expected, rtol=1e-5)
    assert float(layer.losses[0]) == pytest.approx(2 * expected.mean(), rel=1e-5)


@pytest.mark.parametrize("layer", [Contrast(), ClassSpread()])
def test_groups_of_one_class_are_never_pushed_apart(layer):
    assert not layer(CODES, tf.zeros(4, tf.int32)).numpy().any()
    assert not gradient(layer, CODES, tf.zeros(4, tf.int32)).any()

    # Beside another class, which is equally far from both, two groups draw together.
    codes = np.repeat(np.eye(3, dtype="f4")[:, None], 2, axis=1)
    assert gradient(layer, codes, tf.constant([0, 0, 1]))[0, 0, 1] < 0
    assert gradient(layer, codes)[0, 0, 1] >= 0


def test_class_spread_against_scipy():
    groups = np.nonzero(MASK)[0]
    distances, class_ids = cdist(CODES[MASK], CODES[MASK], "cosine"), np.array([7, 3, 9, 7])
    alike = class_ids[groups][:, None] == class_ids[groups]
    within = (distances * alike).sum(axis=1) / np.maximum(alike.sum(axis=1) - 1, 1)
    expected = np.bincount(groups, within) / distances[~alike].mean()
    padded = np.where(MASK[..., None], CODES, np.nan)
    np.testing.assert_allclose(ClassSpread()(padded, class_ids, MASK), expected, atol=1e-3)


def test_class_spread_gains_nothing_from_making_all_codes_alike():
    loose, huddled = (ClassSpread()(CODES + shift).numpy().sum() for shift in (0, 5))
    assert huddled > 0.8 * loose


def test_class_leak_against_scipy():
    groups = np.nonzero(MASK)[0]
    squares, class_ids = cdist(CODES[MASK], CODES[MASK], "sqeuclidean"), np.array([7, 3, 9, 7])
    alike = class_ids[groups][:, None] == class_ids[groups]
    nearness = np.exp(-squares / (0.2 * squares[~alike].mean()))
    classmates = alike & ~np.eye(len(groups), dtype=bool)
    excess = ((nearness - nearness[~alike].mean()) * classmates).sum(axis=1)
    expected = np.bincount(groups, excess / np.maximum(classmates.sum(axis=1), 1))
    padded = np.where(MASK[..., None], CODES, np.nan)
    np.testing.assert_allclose(ClassLeak()(padded, class_ids, MASK), expected, atol=1e-4)


def test_class_leak_finds_classes_that_share_their_mean():
    codes = np.random.default_rng(0).normal(size=(2, 300, 2)).astype("f4")
    lines = codes * np.eye(2, dtype="f4")[:, None]
    assert abs(np.mean(ClassLeak()(codes))) / 300 < 0.005
    assert np.mean(ClassLeak()(lines)) / 300 > 0.05


@pytest.mark.parametrize("kind", [Contrast, ClassSpread, ClassLeak])
def test_gradients_are_finite_for_zero_codes_and_empty_groups(kind):
    mask = MASK & (np.arange(4) > 0)[:, None]
    for codes in (CODES, 0 * CODES):
        assert np.isfinite(gradient(kind(), codes, mask=mask)).all()


@pytest.mark.parametrize("layer", [Contrast(3.0, 0.5), ClassSpread(3.0), ClassLeak(3.0)])
def test_in_a_functional_model_that_is_saved(layer, tmp_path):
    codes = keras.Input((None, 5))
    keras.Model(codes, layer(codes)).save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    np.testing.assert_allclose(loaded(CODES), layer(CODES), rtol=1e-6)
    assert float(loaded.losses[0]) == pytest.approx(3 * np.mean(layer(CODES)))
