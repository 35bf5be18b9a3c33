import keras
import pytest
import tensorflow as tf

IN_XLA = {
    name: tf.function(getattr(tf.random, name), jit_compile=True, autograph=False)
    for name in ("stateless_normal", "stateless_uniform")
}


@pytest.fixture
def global_policy():
    yield keras.config.set_dtype_policy
    keras.config.set_dtype_policy("float32")


@pytest.fixture
def with_xlas_draws():
    """Calls a function while seeds give the numbers that they give in XLA, which has a generator
    of its own. So a plain step and a compiled one can be held to the same result."""

    def call(function, *arguments, **options):
        with pytest.MonkeyPatch.context() as patch:
            for name, compiled in IN_XLA.items():
                # Keras draws through the first, and TFP through the second.
                patch.setattr(tf.random, name, compiled)
                patch.setattr(tf.compat.v2.random, name, compiled)
            return function(*arguments, **options)

    return call
