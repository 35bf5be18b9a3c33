"""What the models make of single images: the means and standard deviations of their posteriors."""

from typing import Any, NamedTuple, TypeAlias


class Codes(NamedTuple):
    """Of the models that split an image in two."""

    content: Any
    transformation: Any
    content_stddev: Any
    transformation_stddev: Any


class SingleCode(NamedTuple):
    content: Any
    content_stddev: Any


class ContentCode(NamedTuple):
    """Of a model that has no posterior."""

    content: Any


class NestedCodes(NamedTuple):
    """`content` is the nested VAE's code, and `latent` the outer one's."""

    content: Any
    latent: Any
    content_stddev: Any
    latent_stddev: Any


AnyCodes: TypeAlias = Codes | SingleCode | ContentCode | NestedCodes
