"""Holds an export to the Keras model before anyone can load it."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.errors import UserError
from gvae_tf.serving.sample_requests import Request, sample_request

ROWS = 3
CODE_TOLERANCE, PIXEL_TOLERANCE = 1e-3, 1.0


def check_saved_model(folder: Path, functions: Mapping[str, Any]) -> None:
    requests = {name: sample_request(one.input_signature, ROWS) for name, one in functions.items()}
    # Each side keeps one core busy.
    with ThreadPoolExecutor(1) as pool:
        answers = pool.submit(_served_answers, folder, requests)
        expected = {name: models_answer(functions[name], requests[name]) for name in functions}
    for name, answer in answers.result().items():
        check_answer(name, expected[name], answer)


def _served_answers(folder: Path, requests: Mapping[str, Request]) -> dict[str, Request]:
    """Runs the stored graph in a session, as a server does, and on the CPU."""
    config = tf.compat.v1.ConfigProto(device_count={"GPU": 0})
    # For one request, optimising the graph would take several times as long as all the rest.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.compat.v1.Session(graph=tf.Graph(), config=config) as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(folder))
        # Here it would run, and in a server it would not.
        if any("PyFunc" in op.name for op in graph.meta_info_def.stripped_op_list.op):
            raise UserError("The model calls Python, which no server can: use TensorFlow alone.")
        fetches, feeds = {}, Request()
        for name, request in requests.items():
            inputs, outputs = graph.signature_def[name].inputs, graph.signature_def[name].outputs
            fetches[name] = {key: outputs[key].name for key in outputs}
            feeds |= {inputs[key].name: values for key, values in request.items()}
        return session.run(fetches, feeds)


def models_answer(function: Any, request: Request) -> dict[str, tf.Tensor]:
    # A GPU multiplies with fewer digits.
    with tf.device("CPU"):
        return function(*request.values())


def check_answer(name: str, expected: Mapping[str, tf.Tensor], answer: Request) -> None:
    """`answer` is the export's."""
    for output, values in expected.items():
        # Made-up pictures may lie between two names, and their scores are compared.
        if output == "name":
            continue
        ours, theirs = _numbers(values), _numbers(tf.constant(answer[output]))
        if not np.isfinite(ours).all():
            raise UserError(f"The model's {output} is not finite, so nothing is exported: retrain.")
        tolerance = PIXEL_TOLERANCE
        if values.dtype.is_floating:
            tolerance = CODE_TOLERANCE * max(1, np.abs(ours).max())
        if ours.shape != theirs.shape or not np.abs(ours - theirs).max() <= tolerance:
            raise UserError(
                f"The export's {name} gives another {output} than the model, so it is discarded. "
                "Networks must be deterministic outside training."
            )


def _numbers(values: tf.Tensor) -> NDArray[np.float64]:
    if values.dtype == tf.string:
        values = tf.stack([tf.io.decode_png(file) for file in values])
    return values.numpy().astype(np.float64)
