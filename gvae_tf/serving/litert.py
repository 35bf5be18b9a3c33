"""The encoder, the decoder and the swap as LiteRT (TFLite) files."""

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

# The signatures in each file. `swap.tflite` is for a decoder that sees the content picture.
FILES = {"encoder": ["encoder"], "decoder": ["decoder"], "swap": ["swap", "group_swap", "redraw"]}
# The default delegate announces itself on stderr, whatever the log level.
PLAIN_KERNELS = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


def write_litert(model: GroupModel, folder: str | os.PathLike[str]) -> list[Path]:
    """Writes those of `FILES` whose signatures the model has, once all are checked.

    They are the SavedModel's signatures, in float32 and built-in operations alone.
    """
    with tempfile.TemporaryDirectory() as scratch, computing_in("float32", model.networks):
        served = signatures(model, checked_by_joining)
        wanted = {file: names for file, names in FILES.items() if served.keys() >= {*names}}
        save(
            model,
            {name: served[name] for names in wanted.values() for name in names},
            Path(scratch),
        )
        files = {file: _converted(scratch, names) for file, names in wanted.items()}
        for file, names in wanted.items():
            # The interpreter warns that it is moving to another package.
            with warnings.catch_warnings(action="ignore"):
                interpreter = tf.lite.Interpreter(
                    model_content=files[file], experimental_op_resolver_type=PLAIN_KERNELS
                )
            for name in names:
                request = sample_request(served[name].input_signature, ROWS)
                answer = interpreter.get_signature_runner(name)(**request)
                check_answer(name, models_answer(served[name], request), answer)
    paths = [Path(folder, f"{name}.tflite") for name in files]
    with contextlib.ExitStack() as stack:
        for path, content in zip(paths, files.values(), strict=True):
            stack.enter_context(replacing(path)).write_bytes(content)
    return paths


def _converted(saved_model: str, names: list[str]) -> bytes:
    return tf.lite.TFLiteConverter.from_saved_model(saved_model, names).convert()
