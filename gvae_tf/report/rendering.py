"""Fills the page templates. Pictures go inside the page, and all text is escaped."""

import base64
import io
from typing import Any

import jinja2
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from gvae_tf.config.data import BUILT_IN, FACTORIAL
from gvae_tf.data.own.names import as_text
from gvae_tf.evaluation.pictures import GAP, as_pillow


def data_name(dataset: str) -> str:
    return dataset if dataset in BUILT_IN | FACTORIAL else "your data"


def as_label(name: str) -> str:
    """Matplotlib would read what stands between dollar signs as a formula."""
    return name.replace("$", r"\$")


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(png=png_address, data_name=data_name, as_text=as_text)
    environment.globals.update(gap=GAP)
    return environment.get_template(template).render(**values)


def png_address(picture: Figure | NDArray[np.uint8]) -> str:
    buffer = io.BytesIO()
    if isinstance(picture, Figure):
        picture.savefig(buffer, format="png", dpi=130, metadata={"Software": None})
    else:
        as_pillow(picture).save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
