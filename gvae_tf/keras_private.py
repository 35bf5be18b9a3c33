"""Every use of a name that Keras keeps private. setup.cfg caps Keras at the version checked."""

import weakref
from typing import Any

import keras
import tensorflow as tf

# The starts of the attributes in which a layer tracks the layers that it holds.
TRACKING_ATTRIBUTES = ("_layers", "_self_")
# By the replica's context, which lasts for one step, and by the layer's id.
_apart: weakref.WeakKeyDictionary[Any, dict[int, list[tf.Tensor]]] = weakref.WeakKeyDictionary()


class ReplicaLosses:
    """Goes before the Keras class among the bases of a layer that calls `add_loss`.

    Keras has one list of losses for a layer, and each call empties it. Replicas take turns wherever
    they exchange values within a call, so each would lose terms of its own and get the other's.
    """

    @property
    def _losses(self) -> list[tf.Tensor]:
        context = tf.distribute.get_replica_context()
        if not context or context.num_replicas_in_sync == 1:
            return self.__dict__.setdefault("_losses", [])
        return _apart.setdefault(context, {}).setdefault(id(self), [])

    @_losses.setter
    def _losses(self, losses: list[tf.Tensor]) -> None:
        self.__dict__["_losses"] = losses


class BuiltModel(ReplicaLosses, keras.Model):
    """A model whose constructor makes all its weights."""

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        """Keras's own averages the replicas' first batches, which fails on a mask."""
        if self.compiled and self.optimizer is not None and not self.optimizer.built:
            with self.distribute_strategy.scope():
                self.optimizer.build(self.trainable_variables)


class OpenAdam(keras.optimizers.Adam):
    """Lets a subclass reach Adam's state, see all gradients at once, and spare weights decay."""

    def moments(self, weight: Any) -> tuple[keras.Variable, keras.Variable]:
        index = self._get_variable_index(weight)
        return self._momentums[index], self._velocities[index]

    def prepared(self, gradients: list[Any], weights: list[Any]) -> list[Any]:
        """What `update_step` gets for each weight, from the gradients of all replicas together."""
        return gradients

    def decays(self, weight: Any) -> bool:
        return True

    def _all_reduce_sum_gradients(self, grads_and_vars: Any) -> list[tuple[Any, Any]]:
        summed = super()._all_reduce_sum_gradients(grads_and_vars)
        gradients, weights = map(list, zip(*summed, strict=True))
        return list(zip(self.prepared(gradients, weights), weights, strict=True))

    def _use_weight_decay(self, variable: Any) -> bool:
        return self.decays(variable) and super()._use_weight_decay(variable)
