"""Imports TensorFlow tuned and quiet."""

import contextlib
import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator

from absl import logging as absl_logging

STDERR = 2


def import_tensorflow() -> None:
    """Set TF_CPP_MIN_LOG_LEVEL yourself to see what TensorFlow has to say."""
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    if "TF_CPP_MIN_LOG_LEVEL" in os.environ:
        return
    os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
    with _stderr_held_back():
        import tensorflow as tf

        import gvae_tf  # noqa: F401

        tf.config.list_physical_devices()
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    # Libraries save and restore this verbosity, which would undo a level set on the logger.
    absl_logging.set_verbosity(absl_logging.ERROR)


@contextlib.contextmanager
def _stderr_held_back() -> Iterator[None]:
    """TensorFlow's C++ logs before it reads its log level. What it wrote shows only on failure."""
    with tempfile.TemporaryFile("w+") as held, os.fdopen(os.dup(STDERR), "w") as real:
        os.dup2(held.fileno(), STDERR)
        try:
            yield
        except Exception:
            held.seek(0)
            shutil.copyfileobj(held, real)
            raise
        finally:
            sys.stderr.flush()
            os.dup2(real.fileno(), STDERR)
