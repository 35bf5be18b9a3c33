"""The measures of swaps, on models whose answers are known."""

from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gvae_tf.data import GroupedImages
from gvae_tf.evaluation import feature_distance, shared_pose
from gvae_tf.evaluation.measure import Scored
from gvae_tf.evaluation.poses import find_poses
from gvae_tf.evaluation.swap_error import draw_swaps
from gvae_tf.evaluation.swap_recognition import SwapRecognition, swap_recognition
from gvae_tf.networks.pretrained import load_trunk
from tests.swaps.made_up import VIEWS, subject, subjects
from tests.trunk import tiny

DATA = subjects(12)


class Oracle:
    """Stands for a `Coder`. It reads the colour and the place, and `draws` from a picture and a
    place."""

    def __init__(self, draws):
        self.draws = draws

    def encode(self, images):
        return SimpleNamespace(
            content=np.float32(images.max(axis=(1, 2))), transformation=self.transformations(images)
        )

    def transformations(self, images):
        place = (images[:, 8, :, 0] > 20).argmax(axis=1) / 5
        return np.stack([20.0 * images.max(axis=(1, 2, 3)) / 255, place], axis=1) * [
            self.draws is noisy,
            1,
        ]

    def redrawer(self, images, content=None):
        def redraw(transformations, chosen=slice(None)):
            places = transformations[..., 1]
            pictures = np.broadcast_to(images[chosen], (*places.shape, 16, 16, 3))
            drawn = map(self.draws, pictures.reshape(-1, 16, 16, 3), places.ravel(), strict=True)
            return np.reshape([*drawn], pictures.shape)

        return redraw


def perfect(picture, place):
    return np.where(subject(0, VIEWS[round(place)]) > 20, picture.max(axis=(0, 1)), 20).astype(
        np.uint8
    )


def noisy(picture, place):
    """Its first dimension varies more than its second, and changes nothing."""
    return perfect(picture, place)


def copying(picture, place):
    return picture


def forgetful(picture, place):
    return subject(0, VIEWS[round(place)])


def scored(draws):
    return Scored(coder := Oracle(draws), DATA, coder.encode(DATA.images), False, DATA, None)


def test_recognition_tells_a_swap_from_a_copy_and_from_one_picture_for_all():
    right = swap_recognition(scored(perfect))
    assert (right.subject, right.real_subject, right.pose) == (100, 100, 100)
    assert swap_recognition(scored(copying)) == SwapRecognition(100, 100, 0)
    assert swap_recognition(scored(forgetful)).subject < 20


def test_the_feature_distance_is_that_of_the_class_tokens(tmp_path, monkeypatch):
    folder, side = tiny.write(tmp_path), 14 * tiny.SIDE
    monkeypatch.setattr(
        feature_distance, "load_trunk", lambda _, grid: load_trunk(str(folder), grid)
    )
    monkeypatch.setattr(feature_distance, "SIDE", side)
    monkeypatch.setattr(feature_distance, "SWAPS", 6)

    def token(index):
        image = Image.fromarray(DATA.images[index]).resize((side, side), Image.Resampling.BICUBIC)
        return (found := tiny.forward(folder, np.asarray(image))[0]) / np.linalg.norm(found)

    swaps, found = draw_swaps(DATA), feature_distance.feature_distance(scored(perfect))
    pairs = zip(swaps.truths[:6], swaps.contents[:6], strict=True)
    expected = 1 - np.mean([token(truth) @ token(content) for truth, content in pairs])
    assert found.floors["content_picture"] == pytest.approx(expected, rel=0.01)
    assert found.swaps < 1e-6 < min(found.floors.values()) and len(found.floors) == 3


def test_without_the_hub_there_is_no_feature_distance(capsys):
    assert feature_distance.feature_distance(scored(perfect)) is None
    assert "could not be downloaded" in capsys.readouterr().out


def test_axes_are_ordered_by_their_effect_and_not_by_their_spread():
    poses = find_poses(Oracle(noisy), DATA)
    assert [axis.dimension for axis in poses.axes] == [1, 0]
    assert poses.axes[0].stddev < poses.axes[1].stddev and poses.axes[1].effect == 0
    assert poses.of_views(["right", "left"])[:, 1].tolist() == [2, 0]


def test_a_pose_is_what_groups_share():
    posed = subjects(120, side=32)
    assert shared_pose.shared_pose(posed) > 0.9
    blots = np.random.default_rng(0).integers(256, size=(360, 16, 16, 3), dtype=np.uint8)
    shelves = GroupedImages(blots, posed.class_ids)
    assert abs(shared_pose.shared_pose(shelves)) < 0.2 and not shared_pose.has_pose(shelves)
    assert shared_pose.has_pose(shelves.some_classes(20))


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["eth80", "yaleb"])
def test_real_data_has_a_pose_even_in_groups_of_few(name, real_data, monkeypatch):
    from gvae_tf import data

    monkeypatch.setattr(shared_pose, "IMAGES", 330)
    assert (
        shared_pose.shared_pose(data.load(name, "train", real_data / name))
        > shared_pose.LEAST_SHARED
    )
