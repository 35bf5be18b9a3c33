"""A tiny DINOv2 with random weights in the original's files, and its forward pass in NumPy."""

import json

import numpy as np
import scipy.special
from safetensors.numpy import load_file, save_file

WIDTH, DEPTH, HEADS, SIDE = 16, 3, 2, 4
CONFIG = {
    "model_type": "dinov2",
    "hidden_size": WIDTH,
    "num_hidden_layers": DEPTH,
    "num_attention_heads": HEADS,
}


def write(folder, **config):
    random, weights = np.random.default_rng(0), {}

    def add(name, *shape, mean=0.0, spread=0.2):
        weights[name] = random.normal(mean, spread, shape).astype(np.float32)

    def add_layer(name, outputs, *inputs):
        add(
            f"{name}.weight",
            outputs,
            *inputs,
            mean=float(not inputs),
            spread=0.2 / len([0, *inputs[1:]]),
        )
        add(f"{name}.bias", outputs)

    add("embeddings.cls_token", 1, 1, WIDTH)
    add("embeddings.position_embeddings", 1, 1 + SIDE * SIDE, WIDTH)
    add_layer("embeddings.patch_embeddings.projection", WIDTH, 3, 14, 14)
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        for name in ("attention.query", "attention.key", "attention.value", "output.dense"):
            add_layer(f"{block}.attention.{name}", WIDTH, WIDTH)
        add_layer(f"{block}.mlp.fc1", 4 * WIDTH, WIDTH)
        add_layer(f"{block}.mlp.fc2", WIDTH, 4 * WIDTH)
        for half in (1, 2):
            add_layer(f"{block}.norm{half}", WIDTH)
            add(f"{block}.layer_scale{half}.lambda1", WIDTH, mean=1.0)
    add_layer("layernorm", WIDTH)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG | config))
    return folder


def forward(folder, image):
    """Of one picture of SIDE x SIDE patches."""
    weights = {k: v.astype(float) for k, v in load_file(folder / "model.safetensors").items()}

    def linear(name, x):
        kernel = weights[f"{name}.weight"]
        return x @ kernel.reshape(len(kernel), -1).T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    patches = pixels.reshape(SIDE, 14, SIDE, 14, 3).transpose(0, 2, 4, 1, 3).reshape(SIDE**2, -1)
    x = linear("embeddings.patch_embeddings.projection", patches)
    x = np.vstack([weights["embeddings.cls_token"][0], x])
    x += weights["embeddings.position_embeddings"][0]
    for block in (f"encoder.layer.{index}" for index in range(DEPTH)):
        normal = norm(f"{block}.norm1", x)
        parts = (
            linear(f"{block}.attention.attention.{n}", normal) for n in ("query", "key", "value")
        )
        by_head = zip(*(np.split(part, HEADS, axis=1) for part in parts), strict=True)
        mixed = [scipy.special.softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in by_head]
        change = linear(f"{block}.attention.output.dense", np.hstack(mixed))
        x = x + change * weights[f"{block}.layer_scale1.lambda1"]
        hidden = linear(f"{block}.mlp.fc1", norm(f"{block}.norm2", x))
        change = linear(f"{block}.mlp.fc2", hidden * scipy.special.ndtr(hidden))
        x = x + change * weights[f"{block}.layer_scale2.lambda1"]
    return norm("layernorm", x)
