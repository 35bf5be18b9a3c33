"""Archives, downloads, stale and interrupted preparation. ETH-80 stands for all the builders."""

import dataclasses
import functools
import http.server
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
import tensorflow_datasets as tfds

from gvae_tf import data
from gvae_tf.data.built_in.eth80 import Eth80
from gvae_tf.errors import UserError
from tests.data.pictures import assert_is_flag, flag, save
from tests.own.files import exif, png


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(tfds.core.constants, "DATA_DIR", str(tmp_path / "tfds"))
    for name in ("cup1", "cup2"):
        save(flag(64, 64), tmp_path / f"files/{name}/{name}-000-000.png")
    return tmp_path / "files"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder behind a server on loopback, from which ETH-80 now downloads."""
    (tmp_path / "site").mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        downloads = {"eth80.zip": f"http://127.0.0.1:{server.server_port}/eth80.zip"}
        monkeypatch.setattr(Eth80, "SOURCE", dataclasses.replace(Eth80.SOURCE, downloads=downloads))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield tmp_path / "site"
        server.shutdown()


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_gives_what_its_files_give(folder, tmp_path, kind):
    archive = Path(shutil.make_archive(tmp_path / "packed/eth80", kind, folder))
    expected = data.load("eth80", "train", folder).fingerprint
    assert data.load("eth80", "train", archive).fingerprint == expected
    assert data.load("eth80", "train", archive.parent).fingerprint == expected
    archive.write_bytes(archive.read_bytes()[:150])
    with pytest.raises(UserError, match="damaged or incomplete"):
        data.prepared("eth80", archive)


def test_copies_hidden_files_and_link_loops_change_nothing(folder):
    expected = data.load("eth80", "train", folder).fingerprint
    shutil.copytree(folder / "cup1", folder / "copy of cup1")
    (folder / "cup1/._cup1-000-000.png").write_bytes(b"resource fork")
    (folder / "loop").symlink_to(folder)
    assert data.load("eth80", "train", folder).fingerprint == expected


def test_prepared_data_is_reused_until_the_files_change(folder, monkeypatch):
    before = data.load("eth80", "train", folder)
    with monkeypatch.context() as patch:
        patch.setattr(Eth80, "_plan", None)
        assert data.load("eth80", "train", folder).fingerprint == before.fingerprint
    save(flag(64, 64)[::-1], folder / "cup1/cup1-000-000.png")
    assert data.load("eth80", "train", folder).fingerprint != before.fingerprint


def test_an_interrupted_preparation_is_done_again(folder, monkeypatch):
    read, calls = Eth80._read, []

    def interrupted(self, views):
        calls.append(views)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return read(self, views)

    monkeypatch.setattr(Eth80, "_read", interrupted)
    with pytest.raises(KeyboardInterrupt):
        data.prepared("eth80", folder)
    builder = data.prepared("eth80", folder)
    assert len(data.load("eth80", "train", folder).images) == 2
    assert builder.notes == ["3,278 of the 3,280 pictures of ETH-80 are missing."]


def test_downloads_when_no_folder_is_given(folder, served):
    shutil.make_archive(served / "eth80", "zip", folder)
    assert_is_flag(data.load("eth80", "train").images[0])


@pytest.mark.parametrize("answer", ["404", "a web page"])
def test_a_failed_download_says_what_to_put_where(folder, served, tmp_path, answer):
    if answer == "a web page":
        (served / "eth80.zip").mkdir()
    target = tmp_path / "tfds/downloads/eth80/eth80.zip"
    with pytest.raises(UserError, match=f"Could not download http.*save that file as {target}"):
        data.prepared("eth80")
    shutil.make_archive(target.with_suffix(""), "zip", folder)
    assert len(data.load("eth80", "train").images) == 2


def test_bad_sources_are_named(folder):
    with pytest.raises(UserError, match="does not exist"):
        data.prepared("eth80", folder / "nowhere")
    with pytest.raises(UserError, match="holds none of this data set's files"):
        data.prepared("yaleb", folder)
    with pytest.raises(UserError, match="drawn_sprites reads no files"):
        data.prepared("drawn_sprites", folder)
    (folder / "cup1/cup1-000-000.png").write_bytes(b"text")
    with pytest.raises(UserError, match=r"cup1-000-000\.png is not a readable picture"):
        data.prepared("eth80", folder)


def test_pictures_are_read_as_users_pictures_are(folder):
    deep = flag(64, 64).astype(np.uint16) * 4
    (folder / "cup1/cup1-000-000.png").write_bytes(
        png(deep[::-1, ::-1], eXIf=exif(3).tobytes()[6:])
    )
    np.testing.assert_array_equal(data.load("eth80", "train", folder).images[0], flag(64, 64))
