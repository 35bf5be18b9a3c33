"""A CSV file with its own names for the columns, and with boxes to crop."""

import numpy as np
import pytest

from gvae_tf import data
from gvae_tf.config.layout import Layout
from gvae_tf.data.own.catalogue import list_paths
from gvae_tf.errors import UserError
from tests.own.files import picture, save

BOXES = {"a": [(0, 0, 16, 16), (8, 16, 24, 32)], "b": [(32, 0, 48, 16), (30, 10, 46, 26)]}


def read(folder, header, rows, columns):
    save(folder / "shelf.png", picture(0, (48, 32)))
    (folder / "list.csv").write_text("\n".join([f"File,Label,{header}", *rows]))
    options = {"image_size": 16, "columns": f"path=file, group=Label{columns}"}
    return data.load("folder", "train", folder / "list.csv", **options)


@pytest.mark.parametrize(
    ("header", "cells", "columns"),
    [
        ("x0,y0,x1,y1", "{0},{1},{2},{3}", ",left=x0,top=y0,right=x1,bottom=y1"),
        ("x,y,w,h", "{0}.0,{1},16,16", ",left=x,top=y,width=w,height=h"),
        ("bbox", '"[{0}, {1}, 16.0, 16]"', ",box=bbox"),
    ],
)
def test_each_box_is_a_picture(tmp_path, header, cells, columns):
    rows = [f"shelf.png,{name},{cells.format(*box)}" for name in BOXES for box in BOXES[name]]
    found, whole = read(tmp_path, header, rows, columns), picture(0, (48, 32))
    unlabelled = list_paths(
        str(tmp_path / "list.csv"), Layout(columns=f"path=file{columns}").headers
    )
    assert unlabelled[1] == f"{tmp_path / 'shelf.png'}#xywh=8,16,16,16"
    for name, boxes in BOXES.items():
        crops = {np.asarray(whole.crop(box)).tobytes() for box in boxes}
        assert {image.tobytes() for image in found.images[found.labels() == name]} == crops


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("0.1 0.2 0.5 0.5", "line 4: .* not fractions"),
        ("1 2 3", "line 4: the box is not four numbers"),
        ("1 2 nan 4", "not four numbers"),
        ("60 0 9 9", "outside its 48x32 pixels"),
    ],
)
def test_a_bad_box_is_named(tmp_path, cell, message):
    rows = ["shelf.png,a,", "shelf.png,a,1 1 9 9", f"shelf.png,b,{cell}"]
    with pytest.raises(UserError, match=message):
        read(tmp_path, "bbox", rows, ",box=bbox")


def test_a_comma_that_may_mark_thousands_is_refused(tmp_path):
    with pytest.raises(UserError, match="1,200 may be in thousands"):
        read(tmp_path, "x,y,s", ['shelf.png,a,"1,200",0,9'], ",left=x,top=y,width=s,height=s")


def test_other_headers_are_not_guessed(tmp_path):
    (tmp_path / "list.csv").write_text("file,label\na.png,x\n")
    with pytest.raises(UserError, match="--columns=path=NAME"):
        data.open_dataset("folder", tmp_path / "list.csv")
    for unclear in ("file", "colour=x", "left=x,top=y"):
        with pytest.raises(UserError, match="pairs such as"):
            Layout(columns=unclear)
