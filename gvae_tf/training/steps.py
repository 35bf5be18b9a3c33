"""Takes training steps on a device."""

import functools
from collections.abc import Iterator, Sequence

import keras
import tensorflow as tf

from gvae_tf.data import GroupedImages, group_batches
from gvae_tf.models import GroupModel
from gvae_tf.networks.precision import computing_in
from gvae_tf.training.device import Device
from gvae_tf.training.muon import Muon
from gvae_tf.training.optimizer import FusedAdam
from gvae_tf.training.settings import Settings

OPTIMIZERS = {"adam": FusedAdam, "muon": Muon}
Tensors = dict[str, tf.Tensor]


def compile_model(model: GroupModel, settings: Settings) -> None:
    # The paper uses Adam's published epsilon, which is not Keras's.
    optimizer = OPTIMIZERS[settings.optimizer](
        settings.learning_rate,
        beta_2=settings.adam_beta_2,
        epsilon=1e-8,
        weight_decay=settings.weight_decay or None,
    )
    model.compile(optimizer)
    optimizer.build(model.trainable_variables)


class Steps:
    """Trains the compiled `model` on the batches from `first_step` on.

    Several replicas train a mirrored copy, which starts as the chief's model. So `model` stays a
    plain one that the chief can read and save without the other workers, after `catch_up`.
    """

    def __init__(
        self,
        model: GroupModel,
        settings: Settings,
        device: Device,
        data: GroupedImages,
        first_step: int,
    ) -> None:
        self._model = self._trained = model
        self._precision, self._cluster = device.precision, device.cluster
        if self._cluster.replicas > 1:
            with self._cluster.strategy.scope():
                self._trained = type(model).from_config(model.get_config())
                compile_model(self._trained, settings)
            for mirrored, plain in zip(_state(self._trained), _state(model), strict=True):
                mirrored.assign(self._cluster.chiefs(plain.numpy()))
        batches = group_batches(
            data,
            settings.group_size,
            settings.batch_size,
            settings.seed,
            first_step,
            worker=self._cluster.worker,
            workers=self._cluster.workers,
            grouping=settings.grouping,
            lookalikes=settings.lookalikes,
            window=settings.window,
        )
        self.batches = iter(batches)
        self.step = tf.function(self._step, jit_compile=device.use_xla, autograph=False)
        self._loop = tf.function(
            functools.partial(self._steps, self.batches),
            input_signature=[tf.TensorSpec([None])],
            autograph=False,
        )
        self._looping = device.steps_a_call > 1

    def take(self, rates: Sequence[float]) -> Tensors:
        """A step at each learning rate. Gives the means of the model's metrics."""
        if self._looping:
            return self._loop(tf.constant(rates, tf.float32))
        for rate in rates:
            terms = self.step(next(self.batches), tf.constant(rate, tf.float32))
        return terms

    def catch_up(self) -> None:
        if self._trained is not self._model:
            for mirrored, plain in zip(_state(self._trained), _state(self._model), strict=True):
                plain.assign(self._cluster.strategy.experimental_local_results(mirrored.value)[0])

    def _steps(self, batches: Iterator[Tensors], rates: tf.Tensor) -> Tensors:
        def one(index: tf.Tensor) -> list[tf.Tensor]:
            # Replicas cannot meet inside a nested function.
            step = self.step if self._trained is self._model else self._step
            step(next(batches), rates[index])
            return [index + 1]

        tf.while_loop(lambda index: index < tf.size(rates), one, [0], parallel_iterations=1)
        return self._model.get_metrics_result()

    def _step(self, batch: Tensors, rate: tf.Tensor) -> Tensors:
        self._trained.optimizer.learning_rate = rate
        with computing_in(self._precision, self._trained.networks):
            if self._trained is self._model:
                return self._model.train_step(batch)
            return self._shared_step(batch)

    def _shared_step(self, batch: Tensors) -> Tensors:
        cluster = self._cluster

        def share(replica: int) -> Tensors:
            return {name: tf.split(batch[name], cluster.local_replicas)[replica] for name in batch}

        def step(own: Tensors) -> tf.Tensor:
            terms = self._trained.train_step(own)
            return tf.stack([terms[metric.name] for metric in self._model.metrics])

        self._trained.reset_metrics()
        by_replica = cluster.strategy.run(step, [cluster.by_replica(share)])
        means = tf.unstack(cluster.strategy.reduce("MEAN", by_replica, axis=None))
        for metric, mean in zip(self._model.metrics, means, strict=True):
            metric.update_state(tf.fill([batch["mask"].shape[0] * cluster.workers], mean))
        return self._model.get_metrics_result()


def _state(model: GroupModel) -> list[keras.Variable]:
    """The weights, the random state and the optimiser's."""
    metrics = {id(variable) for variable in model.metrics_variables}
    return [v for v in model.variables if id(v) not in metrics] + model.optimizer.variables
