import numpy as np
import tensorflow_datasets as tfds

from gvae_tf import data
from gvae_tf.data.built_in.drawn_sprites import SEED, cast, paint
from gvae_tf.evaluation.baselines import histogram_code
from gvae_tf.evaluation.few_shot import few_shot


def test_the_seed_decides_the_cast_and_no_two_are_alike():
    assert cast(550, SEED) == cast(550, SEED) != cast(550, SEED + 1)
    assert len(set(cast(550, SEED))) == 550


def test_every_image_differs_from_every_other_in_any_split():
    splits = [data.load("drawn_sprites", split) for split in ("train", "validation", "test")]
    images = np.concatenate([split.images for split in splits])
    assert len({image.tobytes() for image in images}) == 15 * 96
    assert set(splits[0].views) == {"front", "right", "back", "left"}


def test_a_colour_histogram_gets_most_test_characters_wrong():
    codes = np.concatenate([histogram_code(paint(looks)) for looks in cast(550, SEED)[450:]])
    assert few_shot(codes, np.repeat(np.arange(100), 96), [1], splits=5)[1].score.mean < 50


def test_loads_through_tfds():
    record = next(iter(tfds.load("drawn_sprites", split="test")))
    assert record["images"].shape == (96, 64, 64, 3)
