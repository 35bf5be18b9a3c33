"""Takes the training steps of one stage on a device."""

import functools
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data import group_batches
from gvae_tf.networks.inventory import computing_in, named_variables
from gvae_tf.training.device import Device
from gvae_tf.training.lessons import Lesson
from gvae_tf.training.stages import staged, state_of

Tensors = dict[str, tf.Tensor]


class Stepper:
    """Trains a copy of the lesson's model on the batches from `first_step` on.

    The copy starts from the chief's model, and from the chief's `state` where that has a tensor of
    the name. So the lesson's stays a plain one, which the chief can use without the other workers,
    and `catch_up` gives it the copy's weights.
    """

    def __init__(
        self,
        lesson: Lesson,
        device: Device,
        seed: int,
        first_step: int,
        state: Mapping[str, NDArray[Any]],
    ) -> None:
        model, cluster = lesson.coder.model, device.cluster
        self._precision = lesson.precision or device.precision
        with cluster.strategy.scope():
            self.model = staged(model, lesson.stage)
        self._cluster, self._state = cluster, state_of(self.model)
        for name, variable in self._state.items():
            variable.assign(cluster.chiefs(state.get(name, self._value(name))))
        batches = group_batches(
            lesson.data,
            **lesson.stage.batches,
            seed=seed,
            first_step=first_step,
            worker=cluster.worker,
            workers=cluster.workers,
            cached=lesson.cached,
        )
        self.batches = iter(batches)
        self._names = ["loss", *self.model.term_weights]
        # The sum of each term over the steps, and then their number.
        self._sums = tf.Variable(tf.zeros(len(self._names) + 1, tf.float64))
        self.step = tf.function(self._step, jit_compile=device.use_xla, autograph=False)
        self._loop = tf.function(
            functools.partial(self._steps, self.batches),
            input_signature=[tf.TensorSpec([None])],
            autograph=False,
        )
        self.catch_up = tf.function(lambda: self._catch_up(named_variables(model)), autograph=False)
        self._looping = device.steps_a_call > 1

    def take(self, rates: Sequence[float]) -> None:
        """A step at each learning rate."""
        if self._looping:
            self._loop(tf.constant(rates, tf.float32))
            return
        for rate in rates:
            self.step(next(self.batches), tf.constant(rate, tf.float32))

    def means(self, anew: bool = False) -> dict[str, float]:
        """Of the loss and its terms, since they were last begun `anew`."""
        *sums, count = self._sums.numpy().tolist()
        if anew:
            self._sums.assign(tf.zeros_like(self._sums))
        return {name: value / count for name, value in zip(self._names, sums, strict=True)}

    def optimizer_state(self) -> dict[str, NDArray[Any]]:
        return {n: self._value(n).numpy() for n in self._state if n.startswith("optimizer/")}

    def _catch_up(self, plain: Mapping[str, keras.Variable]) -> None:
        for name, variable in plain.items():
            variable.value.assign(self._value(f"model/{name}"))

    def _value(self, name: str) -> tf.Variable:
        return self._cluster.strategy.experimental_local_results(self._state[name].value)[0]

    def _steps(self, batches: Iterator[Tensors], rates: tf.Tensor) -> None:
        def one(index: tf.Tensor) -> list[tf.Tensor]:
            # Replicas cannot meet inside a nested function.
            step = self.step if self._cluster.replicas == 1 else self._step
            step(next(batches), rates[index])
            return [index + 1]

        tf.while_loop(lambda index: index < tf.size(rates), one, [0], parallel_iterations=1)

    def _step(self, batch: Tensors, rate: tf.Tensor) -> tf.Tensor:
        """Gives the loss and its terms."""
        cluster, model = self._cluster, self.model

        def share(replica: int) -> Tensors:
            return {name: tf.split(batch[name], cluster.local_replicas)[replica] for name in batch}

        def step(own: Tensors) -> tf.Tensor:
            with tf.GradientTape() as tape:
                terms = model(own, training=True)
                loss = tf.add_n([tf.cast(one, tf.float32) for one in model.losses])
                own_loss = loss / cluster.replicas
            weights = model.trainable_weights
            model.optimizer.apply(tape.gradient(own_loss, weights), weights)
            return tf.stack([loss, *(tf.reduce_mean(terms[name]) for name in self._names[1:])])

        model.optimizer.learning_rate = rate
        with computing_in(self._precision, model.networks), warnings.catch_warnings():
            # A stage's terms need not reach every weight.
            warnings.filterwarnings("ignore", "Gradients do not exist")
            if cluster.replicas == 1:
                means = step(batch)
            else:
                by_replica = cluster.strategy.run(step, [cluster.by_replica(share)])
                means = cluster.strategy.reduce("MEAN", by_replica, axis=None)
        self._sums.assign_add(tf.cast(tf.pad(means, [[0, 1]], constant_values=1), tf.float64))
        return means
