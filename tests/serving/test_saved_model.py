import os
import pickle
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow_serving.apis import prediction_log_pb2

from gvae_tf import MLVAE
from gvae_tf.errors import UserError
from gvae_tf.serving import add_version, versions, write_litert
from tests.models.small import IMAGES, small, with_own_networks
from tests.serving.answers import assert_answer

# Folders of other releases' `tensorflow` packages, which .ci/run downloads.
OLD_RUNTIMES = os.environ.get("GVAE_TF_OLD_RUNTIMES", "").split()


def stored_graph(version):
    stored = saved_model_pb2.SavedModel()
    stored.ParseFromString((version / "saved_model.pb").read_bytes())
    return stored.meta_graphs[0]


def ask(loaded, signature, request):
    answer = loaded.signatures[signature](**{key: tf.constant(request[key]) for key in request})
    return {name: values.numpy() for name, values in answer.items()}


def test_each_row_is_answered_alike_in_any_batch_and_every_time(loaded, exchanges):
    assert set(loaded.signatures) == set(exchanges)
    assert np.ptp(exchanges["swap"][1]["image"], axis=0).max() > 2
    for signature, (request, expected) in exchanges.items():
        for rows in ([0, 1, 2, 3], [2], [3, 1, 1] * 30):
            part = {name: values[rows] for name, values in request.items()}
            answer = ask(loaded, signature, part)
            assert_answer(answer, expected, rows)
            np.testing.assert_equal(ask(loaded, signature, part), answer)


def test_a_group_is_pooled_alike_however_it_is_padded(loaded, exchanges):
    alone = {"images": IMAGES[1:2, :2], "mask": [[True, True]]}
    assert_answer(ask(loaded, "group_encoder", alone), exchanges["group_encoder"][1], [1])


def test_a_model_of_vectors_has_features_in_place_of_images(tmp_path):
    model, vectors = MLVAE((6,), 4, 2), np.random.default_rng(0).random((2, 3, 6), np.float32)
    loaded = tf.saved_model.load(str(add_version(model, tmp_path)))
    codes = model.encode(vectors[0])
    precision = np.sum(codes.content_stddev**-2, axis=0)
    pooled = ask(loaded, "group_encoder", {"features": vectors, "mask": np.ones((2, 3), bool)})
    np.testing.assert_allclose(pooled["content_stddev"][0], precision**-0.5, atol=1e-5)
    same = {"content_features": vectors[0], "transformation_features": vectors[0]}
    assert_answer(ask(loaded, "swap", same), {"features": model.decode(*codes[:2])})


def test_the_graph_has_no_python_and_no_chance(version):
    library = stored_graph(version).graph_def.library
    operations = {node.op for function in library.function for node in function.node_def}
    assert "Conv2D" in operations
    assert not [name for name in operations if "PyFunc" in name or "Random" in name]


@pytest.mark.skipif(sys.platform != "linux", reason="The library has another name there")
@pytest.mark.parametrize("runtime", [Path(tf.__file__).parent, *map(Path, OLD_RUNTIMES)], ids=str)
def test_the_c_loader_runs_every_signature(runtime, version, exchanges, tmp_path):
    def packed(array):
        data = list(array) if array.dtype == object else array.tobytes()
        return tf.as_dtype(array.dtype).as_datatype_enum, array.shape, data

    def unpacked(dtype, shape, data):
        if isinstance(data, list):
            return np.array(data, object)
        return np.frombuffer(data, tf.as_dtype(dtype).as_numpy_dtype).reshape(shape)

    stored, jobs = stored_graph(version).signature_def, []
    for signature, (request, expected) in exchanges.items():
        inputs, outputs = stored[signature].inputs, stored[signature].outputs
        feeds = {inputs[name].name: packed(values) for name, values in request.items()}
        jobs.append((feeds, [outputs[name].name for name in expected]))
    (file := tmp_path / "jobs").write_bytes(pickle.dumps(jobs))
    loader, library = Path(__file__).with_name("c_loader.py"), runtime / "libtensorflow_cc.so.2"
    subprocess.run([sys.executable, "-I", "-S", loader, library, version, file], check=True)
    answers = pickle.loads(file.read_bytes())
    for (_, expected), answer in zip(exchanges.values(), answers, strict=True):
        tensors = [unpacked(*tensor) for tensor in answer]
        assert_answer(dict(zip(expected, tensors, strict=True)), expected)


def test_the_warm_up_file_has_a_request_that_runs_for_each_signature(version, loaded):
    asked = []
    for record in tf.data.TFRecordDataset(str(version / "assets.extra/tf_serving_warmup_requests")):
        log = prediction_log_pb2.PredictionLog.FromString(record.numpy())
        request = log.predict_log.request
        asked.append(request.model_spec.signature_name)
        inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        assert {len(values) for values in ask(loaded, asked[-1], inputs).values()} == {1}
    assert sorted(asked) == sorted(loaded.signatures)


@pytest.mark.parametrize("write", [add_version, write_litert])
def test_an_export_that_differs_from_the_model_is_not_published(write, tmp_path, monkeypatch):
    model, real = with_own_networks("contrastive"), tf.saved_model.save

    def save_and_change(*arguments):
        real(*arguments)
        assert not list(tmp_path.glob("[!.]*"))
        model.encoder.layers[-1].bias.assign_add(np.full(8, 0.01))

    monkeypatch.setattr(tf.saved_model, "save", save_and_change)
    with pytest.raises(UserError, match="another content than the model"):
        write(model, tmp_path)
    assert not list(tmp_path.iterdir())


def test_networks_that_call_python_are_not_published(tmp_path):
    def in_python(values):
        return tf.ensure_shape(tf.numpy_function(np.tanh, [values], tf.float32), values.shape)

    (inner,) = with_own_networks("contrastive").networks
    encoder = keras.Sequential([inner, keras.layers.Lambda(in_python, lambda shape: shape)])
    encoder.build(inner.input_shape)
    with pytest.raises(UserError, match="calls Python"):
        add_version(small("contrastive", networks=(encoder,)), tmp_path)


def test_two_exports_at_once_get_two_numbers(tmp_path, monkeypatch):
    (tmp_path / "1").mkdir()
    (tmp_path / "1/saved_model.pb").write_text("the other's")
    seen = iter([0, 1])
    monkeypatch.setattr(versions, "newest_version", lambda _: next(seen))
    assert add_version(with_own_networks("contrastive"), tmp_path).name == "2"
    assert (tmp_path / "1/saved_model.pb").read_text() == "the other's"


@pytest.mark.parametrize(
    ("name", "networks"),
    [("contrastive_gvae", "conv"), ("nested_vae", "paper"), ("contrastive", "fast")],
)
def test_all_networks_convert_to_litert(name, networks, tmp_path):
    model = small(name, networks=networks)
    files = [path.name for path in write_litert(model, tmp_path)]
    assert files == ["encoder.tflite", "decoder.tflite"][: len(model.networks)]

    def run(part, **inputs):
        runner = Interpreter(str(tmp_path / f"{part}.tflite")).get_signature_runner(part)
        return runner(**inputs)

    assert run("encoder", image=IMAGES[0])["content"].shape == (3, 4)
    with pytest.raises((RuntimeError, ValueError)):
        run("encoder", image=IMAGES[0].reshape(3, 10, 12, 3))
    if name == "contrastive_gvae":
        content, transformation = np.ones((1, 4), np.float32), np.ones((3, 2), np.float32)
        with pytest.raises((RuntimeError, ValueError)):
            run("decoder", content=content, transformation=transformation)


def test_litert_swaps_from_the_pictures_themselves(model, exchanges, tmp_path):
    file = tmp_path / "swap.tflite"
    assert file in write_litert(model, tmp_path)
    for signature in ("swap", "group_swap", "redraw"):
        request, expected = exchanges[signature]
        assert_answer(Interpreter(str(file)).get_signature_runner(signature)(**request), expected)
        for name, values in request.items():
            for wrong in (values[:1], values[..., :1]):
                with pytest.raises((RuntimeError, ValueError)):
                    runner = Interpreter(str(file)).get_signature_runner(signature)
                    runner(**request | {name: wrong})
