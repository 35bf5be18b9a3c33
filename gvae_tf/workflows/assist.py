"""What a worker other than the chief does: it takes the steps that it is told to."""

import dataclasses

from gvae_tf.data import GroupedImages
from gvae_tf.data.dataset import Dataset
from gvae_tf.data.format_1 import is_data_of
from gvae_tf.errors import UserError
from gvae_tf.files import with_paths_as_json, with_paths_from_json
from gvae_tf.models import MODELS
from gvae_tf.training import orders
from gvae_tf.training.cluster import Cluster
from gvae_tf.training.device import Device
from gvae_tf.training.interruption import stop_requests
from gvae_tf.training.orders import Kind
from gvae_tf.training.run_directory import Manifest
from gvae_tf.training.settings import Settings
from gvae_tf.training.steps import Steps, compile_model


@dataclasses.dataclass(frozen=True)
class Start:
    manifest: Manifest
    step: int


def call_workers(cluster: Cluster, start: Start) -> None:
    """The chief's side of the start."""
    if cluster.workers > 1:
        orders.give(cluster, Kind.START)
        cluster.chiefs_bytes(with_paths_as_json(start).encode())
        _check_agreement(cluster, agrees=True)


def assist(settings: Settings, training: GroupedImages, dataset: Dataset, device: Device) -> None:
    cluster = device.cluster
    print(f"Worker {cluster.worker} of {cluster.workers} follows the chief.", flush=True)
    with orders.losses_named(cluster), stop_requests() as stop:
        order = orders.wait_for(cluster, stop.is_set())
        if order.kind == Kind.START:
            steps = _join(settings, training, dataset, device)
            while (order := orders.wait_for(cluster, stop.is_set())).kind == Kind.STEPS:
                steps.take(order.rates)
    if order.kind == Kind.STOPPED:
        raise KeyboardInterrupt("the same command resumes")
    if order.kind == Kind.FAILED:
        raise UserError("The chief has failed: its own output says why.")


def _join(settings: Settings, training: GroupedImages, dataset: Dataset, device: Device) -> Steps:
    start = with_paths_from_json(Start, device.cluster.chiefs_bytes())
    manifest = start.manifest
    same_data = is_data_of(manifest.data_fingerprint, dataset, training)
    try:
        _check_agreement(device.cluster, same_data and not manifest.settings.conflicts(settings))
    except UserError:
        orders.wait_for(device.cluster, stop_wanted=True)
        raise
    model = MODELS[settings.model].from_config(manifest.model_config)
    compile_model(model, settings)
    return Steps(model, settings, device, training, start.step)


def _check_agreement(cluster: Cluster, agrees: bool) -> None:
    if cluster.total(float(not agrees)):
        raise UserError("A worker has other flags or data than the chief: give all the same.")
