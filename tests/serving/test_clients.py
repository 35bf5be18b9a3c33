import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from PIL import Image
from tensorflow_serving.config import model_server_config_pb2

from export.grpc_client import GrpcClient
from export.rest_client import RestClient
from export.tensors import ServerError, as_tensor
from tests.launch.commands import command, last_error
from tests.models.small import IMAGES
from tests.serving.answers import assert_answer
from tests.serving.real_server import CONFIGS, real_server
from tests.serving.stand_ins import grpc_stand_in, rest_stand_in

DOCS = Path(__file__).parents[2] / "docs/serving.md"


@pytest.fixture(scope="module", params=["rest", "grpc", "real_rest", "real_grpc"])
def address(request, loaded, version):
    rest = request.param.endswith("rest")
    if request.param.startswith("real"):
        server = real_server(version, rest, {"image": IMAGES[0]})
    else:
        server = (rest_stand_in if rest else grpc_stand_in)(loaded)
    with server as address:
        yield address


def client_of(address):
    return (RestClient if address.startswith("http") else GrpcClient)(address)


def test_a_client_gets_every_signatures_answer(address, exchanges):
    for signature, (request, expected) in exchanges.items():
        lists = {name: values.tolist() for name, values in request.items()}
        assert_answer(client_of(address).predict(signature, **lists), expected)


def test_the_command_prints_codes_or_one_line(address, exchanges, tmp_path, capsys):
    request, expected = exchanges["encoder_bytes"]
    (tmp_path / "a.png").write_bytes(request["image_bytes"][0])
    (tmp_path / "b.png").write_text("no picture")
    files = f"--input={tmp_path}/a.png,{tmp_path}/b.png"
    assert command("export.client", f"--server={address}", files) == 1
    out, error = capsys.readouterr()
    np.testing.assert_allclose(json.loads(out)["content"], expected["content"][0], atol=1e-4)
    assert "b.png: The server refused" in error.splitlines()[-1]


@pytest.mark.parametrize("address", ["rest", "real_rest"], indirect=True)
@pytest.mark.skipif(not all(map(shutil.which, ("curl", "jq"))), reason="It needs curl and jq")
def test_the_curl_requests_of_the_docs(address, model, exchanges, tmp_path):
    (script,) = (part for part in DOCS.read_text().split("```") if part.startswith("sh\nask()"))
    assert set(re.findall(r'signature_name"?: "(\w+)', script)) == set(exchanges) - {
        "serving_default",
        "identify_bytes",
    }
    (tmp_path / "picture.png").write_bytes(exchanges["encoder_bytes"][0]["image_bytes"][0])
    script = script.removeprefix("sh").replace("http://localhost:8501", address)
    environment = {**os.environ, "no_proxy": "*"}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=environment, check=True
    )
    redrawn = model.decode(*model.encode(IMAGES[0, :1])[:2])[0]
    np.testing.assert_allclose(np.int32(Image.open(tmp_path / "redrawn.png")), redrawn, atol=1)


@pytest.mark.parametrize("scheme", ["http://", ""])
def test_no_server_is_one_line(scheme, capsys):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(ServerError):
            client_of(address).predict("encoder", image=IMAGES[0])
        assert command("export.client", f"--server={address}", f"--input={__file__}") == 1
    assert "No TF Serving answers" in last_error(capsys)


@pytest.mark.parametrize("pixels", [[0.5], [256], [-1]])
def test_pixels_on_another_scale_are_refused(pixels):
    with pytest.raises(ValueError, match="whole numbers"):
        as_tensor("image", pixels)


def test_the_model_configuration_is_servings_message():
    config = model_server_config_pb2.ModelServerConfig()
    text_format.Parse((CONFIGS / "models.config").read_text(), config)
    (served,) = config.model_config_list.config
    assert f":{served.base_path}:ro" in (CONFIGS / "serve.sh").read_text()
