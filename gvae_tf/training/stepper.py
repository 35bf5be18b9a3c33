"""Takes the training steps of one stage on a device."""

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf
from numpy.typing import NDArray

from gvae_tf.data.groups import Tensors, group_batches, resident_batches
from gvae_tf.networks.inventory import computing_in, named_variables
from gvae_tf.training.device import Device
from gvae_tf.training.lessons import Lesson
from gvae_tf.training.stages import staged, state_of


class Stepper:
    """Trains a copy of the lesson's model on the batches from `first_step` on.

    The copy starts from the chief's model, and from the chief's `state` where that has a tensor of
    the name. So the lesson's stays a plain one, which the chief can use without the other workers,
    and `catch_up` gives it the copy's weights.

    Attributes:
        compiled_steps: under XLA, where the data fits on the device, the one function that draws
            the batches and takes the steps of a call. It takes the first step's number, how many
            there are, and the rates, padded to the device's `steps_a_call`.
        sums: of each term over the steps, and then their number.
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
        self.names = ["loss", *self.model.term_weights]
        self.sums = tf.Variable(tf.zeros(len(self.names) + 1, tf.float64))
        self.step = tf.function(self._step, jit_compile=device.use_xla, autograph=False)
        self.catch_up = tf.function(lambda: self._catch_up(named_variables(model)), autograph=False)
        self._next_step, self._steps_a_call = first_step, device.steps_a_call
        given: dict[str, Any] = lesson.stage.batches | {"seed": seed, "cached": lesson.cached}
        self.compiled_steps = None
        if device.use_xla and (batch_at := resident_batches(lesson.data, **given)):
            self.compiled_steps = tf.function(
                functools.partial(self._steps, batch_at), jit_compile=True, autograph=False
            )
            return
        among = {"worker": cluster.worker, "workers": cluster.workers}
        self.batches = iter(group_batches(lesson.data, **given, **among, first_step=first_step))
        self._streamed_steps = tf.function(
            functools.partial(self._steps, lambda _: next(self.batches)), autograph=False
        )

    def take(self, rates: Sequence[float]) -> None:
        """A step at each learning rate."""
        if self.compiled_steps or self._steps_a_call > 1:
            (self.compiled_steps or self._streamed_steps)(*self.arguments(rates))
        else:
            for rate in rates:
                self.step(next(self.batches), tf.constant(rate, tf.float32))
        self._next_step += len(rates)

    def arguments(self, rates: Sequence[float]) -> tuple[tf.Tensor, ...]:
        """For the next steps. Their shapes stay the same, so that one trace serves all calls."""
        padded = [*rates, *[0.0] * (self._steps_a_call - len(rates))]
        first, count = (tf.constant(one, tf.int64) for one in (self._next_step, len(rates)))
        return first, count, tf.constant(padded, tf.float32)

    def means(self, anew: bool = False) -> dict[str, float]:
        """Of the loss and its terms, since they were last begun `anew`."""
        *sums, count = self.sums.numpy().tolist()
        if anew:
            self.sums.assign(tf.zeros_like(self.sums))
        return {name: value / count for name, value in zip(self.names, sums, strict=True)}

    def optimizer_state(self) -> dict[str, NDArray[Any]]:
        return {n: self._value(n).numpy() for n in self._state if n.startswith("optimizer/")}

    def _catch_up(self, plain: Mapping[str, keras.Variable]) -> None:
        for name, variable in plain.items():
            variable.value.assign(self._value(f"model/{name}"))

    def _value(self, name: str) -> tf.Variable:
        return self._cluster.strategy.experimental_local_results(self._state[name].value)[0]

    def _steps(
        self,
        batch_at: Callable[[tf.Tensor], Tensors],
        first: tf.Tensor,
        count: tf.Tensor,
        rates: tf.Tensor,
    ) -> None:
        def one(index: tf.Tensor) -> list[tf.Tensor]:
            # Replicas cannot meet inside a nested function.
            step = self.step if self._cluster.replicas == 1 else self._step
            step(batch_at(first + index), rates[index])
            return [index + 1]

        start = tf.constant(0, tf.int64)
        tf.while_loop(lambda index: index < count, one, [start], parallel_iterations=1)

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
            return tf.stack([loss, *(tf.reduce_mean(terms[name]) for name in self.names[1:])])

        model.optimizer.learning_rate = rate
        with computing_in(self._precision, model.networks), warnings.catch_warnings():
            # A stage's terms need not reach every weight.
            warnings.filterwarnings("ignore", "Gradients do not exist")
            if cluster.replicas == 1:
                means = step(batch)
            else:
                by_replica = cluster.strategy.run(step, [cluster.by_replica(share)])
                means = cluster.strategy.reduce("MEAN", by_replica, axis=None)
        self.sums.assign_add(tf.cast(tf.pad(means, [[0, 1]], constant_values=1), tf.float64))
        return means
