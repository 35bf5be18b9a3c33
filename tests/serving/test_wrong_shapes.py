"""Requests are fed as a server feeds them: a callable skips the check that `Session.run` makes."""

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import config_pb2

from tests.serving.answers import assert_answer


@pytest.fixture(scope="module")
def serve(version):
    session = tf.compat.v1.Session(graph=tf.Graph())
    with session.graph.as_default():
        stored = tf.compat.v1.saved_model.load(session, ["serve"], str(version)).signature_def

    def answerer(signature, names):
        inputs, outputs = stored[signature].inputs, dict(stored[signature].outputs)
        options = config_pb2.CallableOptions(
            feed=[inputs[name].name for name in names], fetch=[o.name for o in outputs.values()]
        )
        call = session._make_callable_from_options(options)
        return lambda request: dict(zip(outputs, call(*request.values()), strict=True))

    yield answerer
    session.close()


def misshapen(values):
    """Most keep the number of values, which a reshape would not notice."""
    yield from (values[None], values[..., None], values[0, ...])
    if values.ndim > 1:
        yield from (values.reshape(-1), values.reshape(2, -1, *values.shape[2:]), values[..., :1])
    if values.ndim > 3:
        yield from (values.swapaxes(-2, -3), np.moveaxis(values, -1, -3))


def test_every_signature_refuses_every_wrong_shape(serve, exchanges):
    for signature, (request, expected) in exchanges.items():
        answer = serve(signature, request)
        assert_answer(answer(request), expected)
        for name, values in request.items():
            for wrong in [*misshapen(values), *[values[:1]] * (len(request) > 1)]:
                with pytest.raises(tf.errors.InvalidArgumentError, match=rf"Expected.*{name} \[B"):
                    answer({**request, name: np.array(wrong, order="C")})


def test_a_group_of_padding_alone_is_refused(serve, exchanges):
    request, _ = exchanges["group_encoder"]
    mask = request["mask"] & np.array([[True], [False], [True], [True]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="a member in each group"):
        serve("group_encoder", request)({**request, "mask": mask})
