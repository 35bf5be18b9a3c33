import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from gvae_tf.evaluation.few_shot import directions
from gvae_tf.evaluation.search import NameIndex
from gvae_tf.serving import add_version
from gvae_tf.serving.identifying import GalleryFacts, ServedGallery
from tests.models.small import IMAGES, MASK
from tests.swaps.made_up import seeing_model


@pytest.fixture(scope="session")
def model():
    return seeing_model()


@pytest.fixture(scope="session")
def known(model):
    """The directions of four pictures' codes. The gallery has the first three, as a, b and c."""
    return directions(model.encode(IMAGES[:, 0]).content.numpy())


@pytest.fixture(scope="session")
def version(model, known, tmp_path_factory):
    threshold = float(1 + max(known[:3] @ known[3])) / 2
    facts = GalleryFacts(3, 3, threshold, 0.0, None, None)
    gallery = ServedGallery(NameIndex(known[:3], np.arange(3), 0.0), [*"abc"], facts)
    return add_version(model, tmp_path_factory.mktemp("versions"), gallery=gallery)


@pytest.fixture(scope="session")
def loaded(version):
    return tf.saved_model.load(str(version))


@pytest.fixture(scope="session")
def exchanges(model, known):
    """By signature, a request of four rows and the answer that the Keras model implies."""

    def png(image):
        Image.fromarray(image).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    first, second = IMAGES[:, 0], IMAGES[:, 1]
    codes, other = model.encode(first), model.encode(second)
    means = {"content": codes.content.numpy(), "transformation": other.transformation.numpy()}
    drawn = model.decode(**means).numpy()
    posed = {"transformation_image": second}
    redrawn = {"image": model.redraw(first, other.transformation).numpy()}
    from_several = {"image": model.redraw(IMAGES, other.transformation, MASK).numpy()}
    members = [model.encode(group[mask]) for group, mask in zip(IMAGES, MASK, strict=True)]
    pooled = {
        "content": [np.mean(group.content, 0) for group in members],
        "content_stddev": [np.sqrt(np.mean(group.content_stddev**2, 0)) for group in members],
    }
    files = np.array([png(image) for image in first], object)
    names = np.array([b"a", b"b", b"c", b"unknown"], object)
    named = {"name": names, "score": (known @ known[:3].astype("f2").T).max(axis=1).clip(max=1)}
    return {
        "identify_bytes": ({"image_bytes": files}, named),
        "serving_default": ({"image": first}, codes._asdict()),
        "encoder": ({"image": first}, codes._asdict()),
        "encoder_bytes": ({"image_bytes": files}, codes._asdict()),
        "group_encoder": ({"images": IMAGES, "mask": MASK}, pooled),
        "decoder": (means, {"image": drawn}),
        "decoder_bytes": (means, {"image_bytes": drawn}),
        "swap": ({"content_image": first, **posed}, redrawn),
        "redraw": ({"content_image": first, "transformation": means["transformation"]}, redrawn),
        "group_swap": ({"content_images": IMAGES, "mask": MASK, **posed}, from_several),
    }
