"""Finds how deep the groups' folders lie, or asks."""

import collections
from collections.abc import Mapping

from gvae_tf.data.own.split_folders import Parts
from gvae_tf.errors import UserError


def depth_of_groups(folder: str, sizes: Mapping[Parts, int]) -> int:
    """1, unless some folder has most of its files in several subfolders, which may be as many
    subjects. `sizes` counts the files that lie directly in each folder."""
    below = collections.defaultdict(list)
    for parts, size in sizes.items():
        if len(parts) > 1:
            below[parts[:1]].append(size)
    if not any(len(inner) > 1 and sum(inner) > sizes.get(top, 0) for top, inner in below.items()):
        return 1
    # The least depth that gives each number of groups.
    depths: dict[int, int] = {}
    for depth in range(1, max(map(len, sizes)) + 1):
        depths.setdefault(len({parts[:depth] for parts in sizes}), depth)
    depths.pop(1, None)
    *_, deepest = depths.values()
    if len(depths) == 1:
        return deepest
    siblings = collections.Counter(parts[: deepest - 1] for parts in sizes)
    example = min(p for p in sizes if len(p) >= deepest and siblings[p[: deepest - 1]] > 1)
    choices = [
        f"--group_depth={depth} if {'/'.join(example[:depth])} is one group ({count:,} in all)"
        for count, depth in reversed(depths.items())
    ]
    raise UserError(f"{folder} has folders within folders: give {', or '.join(choices)}.")
