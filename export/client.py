"""Sends pictures to TF Serving, and prints a line of JSON with the codes of each."""

import functools
import json
from pathlib import Path
from typing import Any

from absl import flags

from launch.command import run_command
from launch.flag_types import NAME, define, paths
from launch.user_files import INPUT


def client_flags() -> flags.FlagValues:
    values = flags.FlagValues()
    flag = functools.partial(define, values)
    flag("server", NAME, "http://localhost:8501", "A URL for REST, or HOST:PORT for gRPC.")
    flag("model", NAME, "gvae", "The model's name on the server.")
    flag("input", paths(INPUT), None, "JPEG or PNG files, with commas.", required=True)
    return values


def main(values: flags.FlagValues) -> None:
    from export.tensors import ServerError

    client = _client(values.server, values.model)
    for path in values.input:
        try:
            codes = client.predict("encoder_bytes", image_bytes=[Path(path).read_bytes()])
        except ServerError as error:
            raise ServerError(f"{path}: {error}") from error
        print(json.dumps({"path": path, **{name: codes[name][0].tolist() for name in codes}}))


def _client(server: str, model: str) -> Any:
    if server.lower().startswith(("http://", "https://")):
        from export.rest_client import RestClient

        return RestClient(server, model)
    from export.grpc_client import GrpcClient

    return GrpcClient(server, model)


if __name__ == "__main__":
    run_command(__doc__, client_flags(), main)
