"""Starts tensorflow_model_server with the configuration in export/."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import export
from export.grpc_client import GrpcClient
from export.tensors import ServerError

CONFIGS = Path(export.__file__).parent
# Serving opens its ports on every interface. So gRPC goes through a socket file, and REST is asked
# for by naming a port.
REST_PORT = os.environ.get("GVAE_TF_SERVING_REST_PORT")


@contextlib.contextmanager
def real_server(version, rest, probe):
    if not shutil.which("tensorflow_model_server") or (rest and not REST_PORT):
        pytest.skip("It needs tensorflow_model_server, and for REST GVAE_TF_SERVING_REST_PORT")
    with tempfile.TemporaryDirectory() as folder:
        models = (
            (CONFIGS / "models.config").read_text().replace("/models/gvae", str(version.parent))
        )
        Path(folder, "models.config").write_text(models)
        process = subprocess.Popen(
            [
                "tensorflow_model_server",
                "--port=0",
                f"--grpc_socket_path={folder}/socket",
                f"--rest_api_port={REST_PORT if rest else 0}",
                f"--model_config_file={folder}/models.config",
                "--enable_batching",
                f"--batching_parameters_file={CONFIGS / 'batching.config'}",
            ]
        )
        try:
            _wait_for(f"unix:{folder}/socket", probe)
            yield f"http://127.0.0.1:{REST_PORT}" if rest else f"unix:{folder}/socket"
        finally:
            process.terminate()
            process.wait()


def _wait_for(address, probe):
    for _ in range(120):
        time.sleep(1)
        with contextlib.suppress(ServerError):
            GrpcClient(address).predict("encoder", **probe)
            return
    pytest.fail("The server did not come up")
