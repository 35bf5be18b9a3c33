"""Turns a model into what one stage trains."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from gvae_tf.config.kinds import WEIGHT
from gvae_tf.config.training import HEAD_PART, OPTIMIZERS, SCRATCH_PART, TRUNK_PART, Stage
from gvae_tf.data import GroupedImages
from gvae_tf.errors import SettingError
from gvae_tf.models import GroupModel
from gvae_tf.models.contrastive import Contrasting
from gvae_tf.networks.inventory import named_layers, named_variables
from gvae_tf.networks.trunk_encoder import TrunkEncoder

# The parts of a model with a trunk that are trained alone, each in its own way.
OWN_TERMS = (TRUNK_PART, SCRATCH_PART, HEAD_PART)


def parts_of(model: GroupModel) -> dict[str, list[keras.Variable]]:
    """The weights of each layer by its attribute, and as CODE_encoder those that give a code."""
    parts = {
        path.removesuffix("/"): layer.weights
        for path, layer in named_layers(model).items()
        if path.count("/") == 1 and layer.weights
    }
    encoder = model.encoder
    if isinstance(encoder, TrunkEncoder):
        return parts | encoder.parts
    if len(model.CODES) == 1:
        return parts | {f"{model.CODES[0]}_encoder": encoder.weights}
    # Only a Functional model tells which of its layers an output needs.
    if isinstance(encoder, keras.Function):
        for code, output in zip(model.CODES, encoder.outputs, strict=True):
            parts[f"{code}_encoder"] = keras.Model(encoder.inputs, output).weights
    return parts


def frozen_in(model: GroupModel, stage: Stage) -> set[str]:
    """The names of the weights that the stage leaves as they are."""
    layers = named_layers(model).values()
    frozen = {id(weight) for layer in layers if not layer.trainable for weight in layer.weights}
    if stage.trains:
        parts = parts_of(model)
        _check_among(names := stage.trains.split(","), [*parts], "part")
        trained = {id(one) for name in names for one in parts[name]}
        frozen |= set(map(id, model.weights)) - trained
    return {name for name, variable in named_variables(model).items() if id(variable) in frozen}


def staged(model: GroupModel, stage: Stage) -> GroupModel:
    """A compiled copy, with only the stage's weights to train and only its terms in the loss."""
    copy, frozen = model.copy(), frozen_in(model, stage)
    fixed = {id(one) for name, one in named_variables(copy).items() if name in frozen}
    for weight in copy.weights:
        weight.trainable &= id(weight) not in fixed
    # Batch normalisation keeps its statistics only if the layer itself is frozen.
    for layer in named_layers(copy).values():
        if layer.weights and fixed.issuperset(map(id, layer.weights)):
            layer.trainable = False
    if stage.terms:
        factors = _factors(stage.terms, [*model.TERMS])
        copy.term_weights = {term: model.term_weights[term] * factors[term] for term in factors}
    return compiled(copy, stage)


def compiled(model: GroupModel, stage: Stage) -> GroupModel:
    # The paper uses Adam's published epsilon, which is not Keras's.
    optimizer = OPTIMIZERS[stage.optimizer].load()(
        stage.learning_rate,
        beta_2=stage.adam_beta_2,
        epsilon=1e-8,
        weight_decay=stage.weight_decay or None,
    )
    model.compile(optimizer)
    optimizer.build(model.trainable_variables)
    return model


def state_of(model: GroupModel) -> dict[str, keras.Variable]:
    """The variables of a `compiled` model and of its optimiser, by their names in a checkpoint."""
    state = {"optimizer/iterations": model.optimizer.variables[0]}
    for name, variable in named_variables(model).items():
        state[f"model/{name}"] = variable
        if variable.trainable:
            slots = f"optimizer/{name}/momentum", f"optimizer/{name}/velocity"
            state.update(zip(slots, model.optimizer.moments(variable), strict=True))
    return state


def pruned(model: GroupModel) -> GroupModel:
    """Without any branch of its encoder that was trained and then not picked."""
    if not isinstance(model.encoder, TrunkEncoder) or not model.encoder.unread:
        return model
    return model.with_networks((model.encoder.pruned(), *model.networks[1:]))


def check_stages(model: GroupModel, stages: Sequence[Stage], data: GroupedImages) -> None:
    """Refuses a stage that would learn nothing, before those ahead of it have spent their time."""
    for number, stage in enumerate(stages, start=1):
        if isinstance(model.encoder, TrunkEncoder) and stage.trains in OWN_TERMS:
            if stage.terms and stage.trains != SCRATCH_PART:
                raise SettingError(f"Stage {number} trains the {stage.trains}, and takes no terms.")
            if stage.terms:
                _factors(stage.terms, [*Contrasting.TERMS])
        elif stage.trains or stage.terms:
            copy = staged(model, stage)
            with tf.GradientTape() as tape:
                copy(data.images[np.arange(4).reshape(2, 2) % len(data.images)], training=True)
                loss = sum(copy.losses)
            gradients = tape.gradient(loss, [weight.value for weight in copy.trainable_weights])
            if all(gradient is None for gradient in gradients):
                raise SettingError(f"No term of stage {number} reaches a weight that it trains.")


def _factors(terms: str, known: Sequence[str]) -> dict[str, float]:
    """By term, from such as `contrast,class_spread:0.5`."""
    names, _, factors = zip(*(term.partition(":") for term in terms.split(",")), strict=True)
    _check_among(names, known, "term")
    try:
        return {name: WEIGHT.parse(one or 1) for name, one in zip(names, factors, strict=True)}
    except ValueError as error:
        raise SettingError(f"A factor in a stage's terms={terms}: {error}") from error


def _check_among(names: Sequence[str], known: Sequence[str], what: str) -> None:
    if unknown := set(names).difference(known):
        raise SettingError(
            f"A stage names the {what} {min(unknown)!r}: this model has {', '.join(known)}."
        )
