"""Keeps each replica's losses apart.

Keras has one list of losses for a layer, and each call empties it. Replicas take turns wherever
they exchange values within a call, so each would lose terms of its own and get the other's.
"""

import weakref
from typing import Any

import tensorflow as tf

from gvae_tf.layers import replicas

# By the replica's context, which lasts for one step, and by the layer's id.
_apart: weakref.WeakKeyDictionary[Any, dict[int, list[tf.Tensor]]] = weakref.WeakKeyDictionary()


class ReplicaLosses:
    """Goes before the Keras class among the bases of a layer that calls `add_loss`."""

    @property
    def _losses(self) -> list[tf.Tensor]:
        if replicas.count() == 1:
            return self.__dict__.setdefault("_losses", [])
        return _apart.setdefault(tf.distribute.get_replica_context(), {}).setdefault(id(self), [])

    @_losses.setter
    def _losses(self, losses: list[tf.Tensor]) -> None:
        self.__dict__["_losses"] = losses
