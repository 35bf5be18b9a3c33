"""The requests that TF Serving runs when it loads a version, before it takes real ones."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow_serving.apis import prediction_log_pb2

from gvae_tf.serving.sample_requests import sample_request

FILE_NAME = "tf_serving_warmup_requests"


def write_warm_up(folder: Path, functions: Mapping[str, Any]) -> None:
    """One row for each signature, since a server's batches may be limited to that."""
    with tf.io.TFRecordWriter(str(folder / FILE_NAME)) as writer:
        for signature, function in functions.items():
            log = prediction_log_pb2.PredictionLog()
            request = log.predict_log.request
            request.model_spec.signature_name = signature
            for name, values in sample_request(function.input_signature, rows=1).items():
                request.inputs[name].CopyFrom(tf.make_tensor_proto(values))
            writer.write(log.SerializeToString())
