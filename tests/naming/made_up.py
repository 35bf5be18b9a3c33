import numpy as np


def subjects(seed, sizes, noise, dims=16):
    """Unit codes around a centre for each class, and their classes."""
    random, ids = np.random.default_rng(seed), np.arange(len(sizes)).repeat(sizes)
    codes = random.normal(size=(len(sizes), dims))[ids] + noise * random.normal(
        size=(len(ids), dims)
    )
    return np.float32(codes / np.linalg.norm(codes, axis=1, keepdims=True)), ids
