"""A gallery in a file. Its model is untrained, since no test here asks it for names."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from gvae_tf.errors import UserError
from gvae_tf.models import MODELS
from gvae_tf.use import StoredGallery
from gvae_tf.use.embedder import Embedder
from gvae_tf.use.known import Known
from tests.own.files import fading, groups, picture, save, video

GOLDEN = Path(__file__).parents[1] / "goldens" / "0.10.0-gallery.npz"


@pytest.fixture(scope="module")
def models():
    return [Embedder(MODELS["gvae"]((16, 16, 3), encoder_width=4, content_dims=6)) for _ in "ab"]


@pytest.fixture
def stored(models, tmp_path):
    gallery = StoredGallery(tmp_path / "gallery.npz")
    assert gallery.add(models[0], groups(tmp_path / "known", [2, 3])).embedded == 5
    return gallery


def check_codes(gallery, model):
    known = Known.load(gallery.path)
    content = model.codes_of(known.paths).content
    unit = content / np.linalg.norm(content, axis=1, keepdims=True)
    np.testing.assert_allclose(known.content, unit, atol=1e-3)


def test_only_what_is_new_is_embedded(stored, models, tmp_path):
    known = tmp_path / "known"
    (known / "group0" / "broken.jpg").write_text("no picture")
    assert stored.add(models[0], known)[:3] == (0, 5, 5)
    save(known / "new" / "0.png", picture(7))
    save(known / "group0" / "0.png", picture(8))
    change = stored.add(models[0], known)
    assert change.embedded == 2 and "broken.jpg" in change.notes[0]

    # A moved folder and a mended label cost nothing, and leave nothing behind.
    moved = known.rename(tmp_path / "moved")
    (moved / "group1" / "2.png").rename(moved / "new" / "2.png")
    assert stored.add(models[0], moved).embedded == 0
    assert stored.counts() == {"group0": 2, "group1": 2, "new": 2}
    check_codes(stored, models[0])


def test_a_file_that_is_used_for_one_subject_after_another_loses_none(stored, models, tmp_path):
    for seed, name in enumerate(("ann", "bob")):
        stored.add(models[0], save(tmp_path / "capture.png", picture(seed)), name)
    assert stored.counts().keys() >= {"ann", "bob"}
    with pytest.raises(UserError, match=r"1 picture whose file is gone .*one of ann"):
        stored.embed_again(models[1])


def test_names_and_single_pictures_are_removed(stored, models, tmp_path):
    with pytest.raises(UserError, match="no name or picture nobody"):
        stored.remove("group0", "nobody")
    assert stored.remove("group0", tmp_path / "known/group1/0.png").dropped == 3
    assert stored.counts() == {"group1": 2}
    check_codes(stored, models[0])
    stored.remove("group1")
    assert stored.counts() == {} and len(list(tmp_path.glob("known/*/*"))) == 5


def test_another_model_is_refused_until_it_embeds_again(stored, models, tmp_path):
    with pytest.raises(UserError, match="--embed_again"):
        stored.add(models[1], tmp_path / "known")
    stored.add(models[0], video(tmp_path / "ann.mp4", fading(5)), frame_step=2)
    assert stored.embed_again(models[1]).embedded == 8
    stored.remove(tmp_path / "ann.mp4")
    check_codes(stored, models[1])
    save(tmp_path / "known/group0/0.png", picture(9))
    with pytest.raises(UserError, match=r"has changed \(\S+group0.0\.png"):
        stored.embed_again(models[0])
    assert Known.load(stored.path).model == models[1].name


def test_saved_codes_need_no_files(stored, models, tmp_path):
    models[0].codes_of(tmp_path / "known").save(codes := tmp_path / "codes.npz")
    shutil.rmtree(tmp_path / "known")
    other = StoredGallery(tmp_path / "other.npz")
    for _ in range(2):
        assert other.add(models[0], codes).embedded == 0
    assert other.counts() == stored.counts()
    with pytest.raises(UserError, match="another model"):
        StoredGallery(tmp_path / "third.npz").add(models[1], codes)
    before = codes.read_bytes()
    with pytest.raises(UserError, match="no stored gallery"):
        StoredGallery(codes).add(models[0], [picture(0)], "ann")
    assert codes.read_bytes() == before


def test_rows_on_disk_are_those_in_memory_even_after_an_update(stored):
    whole = Known.load(stored.path).content
    with Known.opened(stored.path) as known:
        stored.remove("group0")
        for rows in ([3, 4, 0, 0, -1], np.zeros(0, int)):
            np.testing.assert_array_equal(known.content[rows], whole[rows])


def test_a_second_spelling_is_refused(stored, models):
    with pytest.raises(UserError, match="also spelled 'group0'"):
        stored.add(models[0], [picture(0)], "Group0")


def test_simultaneous_and_interrupted_updates_lose_nothing(stored, models, monkeypatch):
    def add(name):
        StoredGallery(stored.path).add(models[0], [picture(0)], name)

    stored.path.chmod(0o600)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add, "abcdef"))
    assert stored.path.stat().st_mode & 0o777 == 0o600

    def half_written(file, **_):
        file.write(b"PK")
        raise KeyboardInterrupt

    monkeypatch.setattr(np, "savez", half_written)
    with pytest.raises(KeyboardInterrupt):
        add("g")
    assert [*stored.counts()] == [*"abcdef", "group0", "group1"]


def test_the_first_format_opens_and_a_later_or_damaged_one_is_refused(tmp_path):
    known = Known.load(GOLDEN)
    assert (known.model, known.names) == ("0123456789abcdef", ["ann", "ann", "Zoë"])
    assert (known.paths[2], known.digests.tolist()) == ("/known/clip.mp4#4", [1, 0, 2**64 - 1])
    np.testing.assert_array_equal(known.content, np.eye(3, 4))
    np.savez(path := tmp_path / "later.npz", gallery_format=2)
    with pytest.raises(UserError, match="newer format 2"):
        Known.load(path)
    path.write_bytes(GOLDEN.read_bytes()[:-40])
    with pytest.raises(UserError, match="damaged"):
        Known.load(path)
