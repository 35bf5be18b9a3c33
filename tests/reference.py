"""The mathematics again, in NumPy and SciPy alone."""

import numpy as np


def moments(gaussian):
    mean, log_variance = np.split(np.asarray(gaussian, np.float64), 2, axis=-1)
    return mean, np.exp(log_variance)


def average(means, variances):
    return means.mean(axis=0), variances.mean(axis=0)


def product(means, variances):
    variance = 1 / (1 / variances).sum(axis=0)
    return variance * (means / variances).sum(axis=0), variance


def kl(mean, variance):
    return 0.5 * (mean**2 + variance - np.log(variance) - 1).sum()
