import numpy as np
import pytest

from gvae_tf import data
from gvae_tf.data.built_in.lpc_sprites import LAYERS, standard_characters
from gvae_tf.errors import UserError
from tests.data.pictures import assert_is_flag, flag, save

TABLE = "id,split,body,legs,torso,arms,hair,weapon\n0,train,body/a.png,,,,hair/b.png,\n"


@pytest.fixture
def folder(tmp_path):
    body, hair = np.zeros((2, 1344, 832, 4), np.uint8)
    body[..., :3], body[..., 3] = np.tile(flag(64, 64), (21, 13, 1)), 255
    body[:64, :64] = (255, 255, 255, 0)
    # The third frame of the second row.
    hair[64:128, 128:192] = (0, 200, 0, 255)
    save(body, tmp_path / "deep/down/body/a.png")
    save(hair, tmp_path / "deep/down/hair/b.png")
    return tmp_path


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeff" + TABLE.replace(",", ";").replace("\n", "\r\n\r\n"),
        "My characters\n\n" + TABLE.upper().replace(",", " , ").replace("/", "\\"),
    ],
)
def test_layers_are_drawn_in_order_over_black_and_cut_into_frames(folder, table):
    (folder / "characters.csv").write_bytes(table.encode())
    sprites = data.load("lpc_sprites", "train", folder)
    assert sprites.images.shape == (178, 64, 64, 3)
    assert not sprites.images[0].any()
    assert_is_flag(sprites.images[177])
    green = np.flatnonzero((sprites.images == (0, 200, 0)).all(axis=(1, 2, 3)))
    assert sprites.poses[green].tolist() == ["spellcast left 2"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (TABLE.replace("b.png", "c.png"), "The layer hair/c.png is not under"),
        (TABLE.replace("train", "trian"), "line 2: the split is 'trian'"),
        (TABLE.replace("legs", "feet"), "no header row"),
        (TABLE.replace("train", "test"), "has no train class, only test: give --data_dir"),
    ],
)
def test_a_faulty_table_is_named(folder, table, message):
    (folder / "characters.csv").write_text(table)
    with pytest.raises(UserError, match=message):
        data.load("lpc_sprites", "train", folder)


def test_standard_characters_differ_in_more_than_their_weapon():
    characters = standard_characters()
    assert len({character.layers[:-1] for character in characters}) == len(characters) == 672
    assert {layer for character in characters for layer in character.layers} == set(LAYERS)
