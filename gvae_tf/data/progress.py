"""The progress bar of preparing data."""

import functools

from tqdm.auto import tqdm

# Off where the output goes to a file, which would get a line for every update.
progress_bar = functools.partial(tqdm, disable=None, leave=False)
