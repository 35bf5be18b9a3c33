"""What counts as new to a model."""

import io
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.fft import dctn

from gvae_tf import data
from gvae_tf.data import copies
from gvae_tf.data.own.from_arrays import from_arrays
from gvae_tf.data.resize import fit_one
from gvae_tf.errors import UserError
from gvae_tf.pipeline.preparing import training_data
from gvae_tf.pipeline.splits import other_data, other_split, own_splits
from gvae_tf.training.seen import TRAINED, Seen, Use
from tests.launch.commands import settings
from tests.own.files import save


def photo(*seed):
    cells = np.random.default_rng(seed).integers(256, size=(9, 12, 3), dtype=np.uint8)
    return Image.fromarray(cells).resize((203, 150), Image.Resampling.BICUBIC)


def encoded(image, kind, quality):
    image.save(buffer := io.BytesIO(), kind, quality=quality)
    return Image.open(buffer)


def sketches(*images, side=64):
    return copies.sketch(np.stack([fit_one(np.asarray(image), side, side) for image in images]))


def splits(folder, groups, *flags, seen=None):
    for name, images in groups.items():
        for number, image in enumerate(images):
            save(folder / name / f"{number}.bmp", image)
    chosen = settings("--flagfile=folder.flags", *flags)
    dataset = data.open_dataset("folder", folder, image_size=32)
    training = training_data(dataset, chosen)
    seen = (seen or Seen()).adding(Use(TRAINED, dataset.source), training)
    return own_splits(dataset, chosen, training, seen)


def distinct(split, names, count=3):
    return {f"{split}/{name}": [photo(ord(name), n) for n in range(count)] for name in names}


def sizes(images):
    return dict(zip(images.class_names.tolist(), images.class_sizes.tolist(), strict=True))


def test_a_sketch_has_the_lowest_cosine_waves_of_the_picture_without_its_padding():
    grey = np.random.default_rng(0).integers(100, size=(40, 64), dtype=np.uint8)
    padded = np.pad(grey, [(12, 12), (0, 0)], constant_values=128)
    expected = dctn(grey.astype(float), norm="ortho")[:8, :8].ravel() / grey.size**0.5
    sketch = copies.sketch(padded[None, ..., None])[0]
    np.testing.assert_allclose(sketch[1:65], expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("side", [16, 64])
def test_copies_are_found_however_they_were_saved_and_other_pictures_are_not(side):
    original = photo(0)
    alike = [
        original,
        encoded(original, "JPEG", 60),
        encoded(original, "WEBP", 70),
        original.resize((101, 75)),
        encoded(original.resize((812, 600)), "JPEG", 75),
    ]
    others = [original.rotate(5), original.point(lambda value: 0.8 * value), photo(1)]
    found = copies.has_copy_in(sketches(*alike, *others, side=side), sketches(original, side=side))
    assert found.tolist() == [True] * 5 + [False] * 3


def test_dark_pictures_are_no_copies_of_each_other():
    dark = [photo(seed).point(lambda value: value // 32) for seed in range(5)]
    assert copies.is_first_copy(sketches(*dark)).all()


def test_blocks_change_nothing(monkeypatch):
    vectors = np.float32([[0, 1], [2, 1], [-0.0, 1], [2, 1.0001], [2, 1], [5, 5]])
    monkeypatch.setattr(copies, "VALUES_AT_ONCE", 4)
    monkeypatch.setattr(copies, "ROWS_AT_ONCE", 2)
    rows = copies.sketch(vectors)
    assert copies.is_first_copy(rows).tolist() == [True, True, False, True, False, True]
    assert copies.has_copy_in(rows, rows[3:]).tolist() == [False, True, False, True, True, True]


def test_copies_within_a_group_or_across_splits_are_not_scored(tmp_path):
    groups = distinct("train", "ab") | distinct("val", "cd") | distinct("test", "efg")
    groups["val/c"].append(groups["train/a"][0].resize((406, 300)))
    groups["test/e"] += [encoded(groups[name][1], "JPEG", 80) for name in ("test/e", "val/d")]
    groups["test/f"] = [groups["test/f"][0]] * 3
    groups["test/b again"] = [*groups["train/b"], photo(1), photo(2)]
    found = splits(tmp_path, groups)
    assert sizes(found.training) == {"a": 3, "b": 3}
    assert sizes(found.choosing) == {"c": 3, "d": 3}
    assert (found.split, sizes(found.scored)) == ("test", {"e": 3, "g": 3})
    assert [note.split()[2:4] for note in found.notes] == [["1", "group"], ["4", "examples"]]


def test_the_classes_that_choose_the_checkpoint_give_no_score(tmp_path):
    found = splits(tmp_path / "many", distinct("train", "ab") | distinct("val", "cdefg"))
    choosing, scored = set(sizes(found.choosing)), set(sizes(found.scored))
    assert (len(choosing), choosing ^ scored) == (2, set("cdefg"))
    few = splits(tmp_path / "few", distinct("train", "ab") | distinct("val", "cde"))
    assert (few.choosing, set(sizes(few.scored))) == (None, set("cde"))
    asked = other_split(found, settings("--flagfile=folder.flags"), "validation")
    assert asked.chose_checkpoint and not found.chose_checkpoint


def test_what_earlier_weights_met_stays_seen_through_a_file(tmp_path):
    first = distinct("train", "ab") | distinct("val", "cd") | distinct("test", "ef")
    splits(tmp_path / "first", first).seen.save(tmp_path / "seen.npz")
    second = distinct("train", "xy") | distinct("test", "cefz") | {"test/A": [photo(1), photo(2)]}
    heir = splits(tmp_path / "second", second, seen=Seen.load(tmp_path / "seen.npz"))
    assert set(sizes(heir.scored)) == set("efz")
    opened = data.open_dataset("folder", tmp_path / "first", image_size=32)
    train = opened.read(["train"])
    assert set(sizes(other_data(opened, "all", heir.seen, train, train).scored)) == set("ef")

    unknown = splits(tmp_path / "second", {}, "--init_from=.", seen=Seen(complete=False))
    assert unknown.split == "train" and "is unknown" in unknown.notes[-1]
    with pytest.raises(UserError, match="--new_subjects"):
        other_data(opened, "all", unknown.seen, train, train)


def test_the_record_of_an_earlier_release_still_knows_its_groups_and_pictures():
    seen = Seen.load(Path(__file__).parents[1] / "goldens" / "0.6.0-seen.npz")
    pictures = sketches(*(photo(ord(name), 1) for name in "ace"), side=32)
    assert seen.complete and seen.has_pictures(pictures).tolist() == [True, True, False]
    assert seen.in_training().has_names(list("ace"), "own", []).tolist() == [True, False, False]


def test_a_name_is_known_at_any_depth_unless_the_data_has_both():
    vectors = np.arange(8.0).reshape(4, 2)
    trained = from_arrays(vectors, ["Fruit/Gala"] * 2 + ["007"] * 2, None, None).read(["train"])
    seen = Seen().adding(Use(TRAINED, "own"), trained)
    names = ["gala", "Shop/Fruit/Gala", "7", "Juice/Gala", "Fruit"]
    assert seen.has_names(names, "own", names).tolist() == [True, True, True, False, False]
    assert seen.has_names(["7", "007"], "own", ["7", "007"]).tolist() == [False, True]
    assert not seen.has_names(names, "yaleb", names).any()


def test_a_huge_class_is_thinned(tmp_path):
    groups = distinct("train", "ab") | distinct("test", "cd", 4) | distinct("test", "e", 40)
    assert sizes(splits(tmp_path, groups).scored) == {"c": 4, "d": 4, "e": 8}


def test_built_in_data_loses_the_classes_that_an_earlier_run_met():
    dataset, chosen = data.open_dataset("drawn_sprites"), settings("--flagfile=sprites.flags")
    training, test = dataset.read(["train"]), dataset.read(["test"])
    seen = Seen().adding(Use(TRAINED, dataset.source), test.subset(test.class_ids == 0))
    seen = seen.adding(Use(TRAINED, "own"), test.subset(test.class_ids == 1))
    scored = own_splits(dataset, chosen, training, seen).scored
    assert scored.fingerprint == test.subset(test.class_ids > 1).fingerprint
