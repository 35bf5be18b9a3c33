"""Asks TF Serving over gRPC, which sends pixels far more compactly than REST."""

from typing import Any

import grpc
import tensorflow as tf
from tensorflow_serving.apis import predict_pb2, prediction_service_pb2_grpc

from export.tensors import TIMEOUT_SECONDS, ServerError, Tensors, as_tensor


class GrpcClient:
    """`address` is like `localhost:8500`, and `model` is its name on the server. No TLS."""

    def __init__(self, address: str, model: str = "gvae") -> None:
        # The usual limit of 4 MB is some 80 drawn images.
        channel = grpc.insecure_channel(address, [("grpc.max_receive_message_length", -1)])
        self._service = prediction_service_pb2_grpc.PredictionServiceStub(channel)
        self._address, self._model = address, model

    def predict(self, signature: str, **inputs: Any) -> Tensors:
        """The signature's outputs by name. Files are lists of bytes."""
        request = predict_pb2.PredictRequest(
            model_spec={"name": self._model, "signature_name": signature},
            inputs={name: tf.make_tensor_proto(as_tensor(name, inputs[name])) for name in inputs},
        )
        try:
            response = self._service.Predict(request, timeout=TIMEOUT_SECONDS)
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.UNAVAILABLE:
                raise ServerError(f"No TF Serving answers at {self._address}") from error
            raise ServerError(f"The server refused the request: {error.details()}") from error
        return {
            name: as_tensor(name, tf.make_ndarray(one)) for name, one in response.outputs.items()
        }
