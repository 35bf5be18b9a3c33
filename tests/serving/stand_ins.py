"""Mocks of TF Serving's Predict call on loopback, which answer from a loaded SavedModel.

The gRPC one is Serving's own generated service. The REST one follows the columnar format of
Serving's "RESTful API" page, and is as strict about types as that page.
"""

import base64
import contextlib
import http.server
import json
import threading
from concurrent import futures

import grpc
import numpy as np
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

JSON_KINDS = {tf.uint8: "i", tf.bool: "b", tf.float32: "if"}


@contextlib.contextmanager
def grpc_stand_in(loaded):
    class Service(prediction_service_pb2_grpc.PredictionServiceServicer):
        def Predict(self, request, context):
            assert request.model_spec.name == "gvae"
            inputs = {
                name: tf.constant(tf.make_ndarray(one)) for name, one in request.inputs.items()
            }
            outputs = loaded.signatures[request.model_spec.signature_name](**inputs)
            return predict_pb2.PredictResponse(
                outputs={name: tf.make_tensor_proto(one) for name, one in outputs.items()}
            )

    server = grpc.server(futures.ThreadPoolExecutor(1))
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(Service(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        yield f"127.0.0.1:{port}"
    finally:
        server.stop(None).wait()


@contextlib.contextmanager
def rest_stand_in(loaded):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            try:
                assert self.path == "/v1/models/gvae:predict"
                status, answer = 200, {"outputs": _predict(loaded, **body)}
            except Exception as error:
                status, answer = 400, {"error": repr(error)}
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _predict(loaded, inputs, signature_name="serving_default"):
    function, tensors = loaded.signatures[signature_name], {}
    for name, values in inputs.items():
        dtype = function.structured_input_signature[1][name].dtype
        if dtype == tf.string:
            values = [base64.b64decode(value["b64"], validate=True) for value in values]
        else:
            assert np.asarray(values).dtype.kind in JSON_KINDS[dtype]
        tensors[name] = tf.constant(values, dtype)
    outputs = {name: values.numpy().tolist() for name, values in function(**tensors).items()}
    for name in [name for name in outputs if name.endswith("_bytes")]:
        outputs[name] = [{"b64": base64.b64encode(value).decode()} for value in outputs[name]]
    if "name" in outputs:
        outputs["name"] = [value.decode() for value in outputs["name"]]
    return outputs if len(outputs) > 1 else next(iter(outputs.values()))
