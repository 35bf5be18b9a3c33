"""The encoder and the decoder as LiteRT (TFLite) files."""

import contextlib
import os
import tempfile
import warnings
from pathlib import Path

import tensorflow as tf

from gvae_tf.files import replacing
from gvae_tf.models import GroupModel
from gvae_tf.networks.inventory import computing_in
from gvae_tf.serving.checks import ROWS, check_answer, models_answer
from gvae_tf.serving.sample_requests import sample_request
from gvae_tf.serving.shape_checks import checked_by_joining
from gvae_tf.serving.signatures import signatures
from gvae_tf.serving.versions import save

PARTS = ("encoder", "decoder")
# The default delegate announces itself on stderr, whatever the log level.
PLAIN_KERNELS = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def write_litert(model: GroupModel, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes encoder.tflite, and decoder.tflite if the model draws, once both are checked.

    Each has the SavedModel's signature of its name, in float32 and built-in operations alone.
    """
    with tempfile.TemporaryDirectory() as scratch, computing_in("float32", model.networks):
        served = signatures(model, checked_by_joining)
        functions = {name: one for name, one in served.items() if name in PARTS}
        save(model, functions, Path(scratch))
        files = {name: _converted(scratch, name) for name in functions}
        for name, function in functions.items():
            # The interpreter warns that it is moving to another package.
            with warnings.catch_warnings(action="ignore"):
                runner = tf.lite.Interpreter(
                    model_content=files[name], experimental_op_resolver_type=PLAIN_KERNELS
                ).get_signature_runner(name)
            request = sample_request(function.input_signature, ROWS)
            check_answer(name, models_answer(function, request), runner(**request))
    paths = [Path(folder, f"{name}.tflite") for name in files]
    with contextlib.ExitStack() as stack:
        for path, content in zip(paths, files.values(), strict=True):
            stack.enter_context(replacing(path)).write_bytes(content)
    return paths


def _converted(saved_model: str, signature: str) -> bytes:
    return tf.lite.TFLiteConverter.from_saved_model(saved_model, [signature]).convert()
