"""The three ways to say how subjects should appear: by pictures, along an axis, or by views."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from numpy.typing import NDArray

from gvae_tf.evaluation.coder import Coder
from gvae_tf.evaluation.pictures import Grid, first_of_each, posed
from gvae_tf.evaluation.poses import Poses


class Posing(NamedTuple):
    """Attributes:
    labels: one for each pose.
    codes: from the subjects' pictures to transformations, `[poses, subjects or 1, dims]`.
    pictures: those that show the poses, if any do.
    """

    labels: list[str]
    codes: Callable[[NDArray[Any]], NDArray[Any]]
    pictures: NDArray[Any] | None = None

    @classmethod
    def like(cls, coder: Coder, pictures: NDArray[Any], labels: Sequence[str]) -> Self:
        codes = coder.transformations(pictures)[:, None]
        return cls([*labels], lambda _: codes, pictures)

    @classmethod
    def along(cls, coder: Coder, poses: Poses, number: int, amounts: Sequence[float]) -> Self:
        """Each subject keeps its own pose on the other axes."""
        axis, labels = poses.axis(number), [f"axis {number} at {one:g}" for one in amounts]
        return cls(
            labels, lambda own: axis.moved(coder.transformations(first_of_each(own)), amounts)
        )

    @classmethod
    def named(cls, poses: Poses, views: Sequence[str]) -> Self:
        codes = poses.of_views(views)[:, None]
        return cls([*views], lambda _: codes)

    def grid(self, coder: Coder, contents: NDArray[Any]) -> Grid:
        return posed(coder, contents, self.codes(contents), self.pictures)
