"""Asks TF Serving over REST. It needs no TensorFlow."""

import base64
from typing import Any

import numpy as np
import requests
from numpy.typing import NDArray

from export.tensors import TIMEOUT_SECONDS, ServerError, Tensors, as_tensor


class RestClient:
    """`address` is like `http://localhost:8501`, and `model` is its name on the server."""

    def __init__(self, address: str, model: str = "gvae") -> None:
        self._url = f"{address.rstrip('/')}/v1/models/{model}:predict"
        self._session = requests.Session()

    def predict(self, signature: str, **inputs: Any) -> Tensors:
        """The signature's outputs by name. Files are lists of bytes."""
        columns = {name: _to_json(as_tensor(name, values)) for name, values in inputs.items()}
        body = {"signature_name": signature, "inputs": columns}
        try:
            response = self._session.post(self._url, json=body, timeout=TIMEOUT_SECONDS)
            answer = response.json()
        except requests.RequestException as error:
            raise ServerError(f"No TF Serving answers at {self._url}") from error
        if not (response.ok and "outputs" in answer):
            raise ServerError(f"The server refused the request: {answer.get('error', answer)}")
        outputs = answer["outputs"]
        if not isinstance(outputs, dict):
            outputs = {_only_output(signature, outputs): outputs}
        return {name: _from_json(name, values) for name, values in outputs.items()}


def _to_json(tensor: NDArray[Any]) -> Any:
    if tensor.dtype != object:
        return tensor.tolist()
    return [{"b64": base64.b64encode(file).decode()} for file in tensor]


def _from_json(name: str, values: list[Any]) -> NDArray[Any]:
    if name.endswith("_bytes"):
        values = [base64.b64decode(file["b64"]) for file in values]
    return as_tensor(name, values)


def _only_output(signature: str, values: list[Any]) -> str:
    """Serving leaves out the name of a signature's only output."""
    if signature == "decoder_bytes":
        return "image_bytes"
    if signature in ("decoder", "swap", "redraw", "group_swap"):
        return "features" if np.ndim(values) == 2 else "image"
    return "content"
