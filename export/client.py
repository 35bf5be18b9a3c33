"""Sends pictures to TF Serving, and prints a line of JSON with the codes or the name of each."""

import json
from pathlib import Path
from typing import Any

from gvae_tf.config.kinds import NAME, SWITCH
from launch.command import run_command
from launch.flag_types import INPUT, Flags


def client_flags() -> Flags:
    values = Flags()
    values.add("server", NAME, "A URL for REST, or HOST:PORT for gRPC.", "http://localhost:8501")
    values.add("model", NAME, "The model's name on the server.", "gvae")
    values.add("input", INPUT, "JPEG or PNG files, with commas.", required=True, several=True)
    values.add("identify", SWITCH, "Asks for names, of a model that was exported with a --gallery.")
    return values


def main(values: Flags) -> None:
    from export.tensors import ServerError

    client = _client(values.server, values.model)
    signature = "identify_bytes" if values.identify else "encoder_bytes"
    for path in values.input:
        try:
            outputs = client.predict(signature, image_bytes=[Path(path).read_bytes()])
        except ServerError as error:
            raise ServerError(f"{path}: {error}") from error
        print(json.dumps({"path": path, **{name: outputs[name].tolist()[0] for name in outputs}}))


def _client(server: str, model: str) -> Any:
    if server.lower().startswith(("http://", "https://")):
        from export.rest_client import RestClient

        return RestClient(server, model)
    from export.grpc_client import GrpcClient

    return GrpcClient(server, model)


if __name__ == "__main__":
    run_command(__doc__, client_flags(), main)
