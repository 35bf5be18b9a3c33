"""Writes what the original DINOv2-small gives for one picture, for the test of our layers.

    python benchmarks/pytorch/dinov2_outputs.py tests/goldens/dinov2-small.npz

It needs PyTorch and transformers.
"""

import sys

import numpy as np
import torch
from transformers import Dinov2Model

if __name__ == "__main__":
    blocks = np.random.RandomState(0).randint(256, size=(7, 14, 3)).astype(np.uint8)
    image = blocks.repeat(10, axis=0).repeat(8, axis=1)
    pixels = (image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
        tokens = model(torch.tensor(pixels).float().permute(2, 0, 1)[None]).last_hidden_state
    np.savez_compressed(sys.argv[1], image=image, tokens=tokens[0, ::10].numpy())
