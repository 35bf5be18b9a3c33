"""The usual script for a folder's codes: a DataLoader, and DINOv2-small at 224 pixels.

python -m benchmarks.pytorch.embedding FOLDER CODES.npy
"""

import sys

import numpy as np
import torch
from torchvision import datasets, transforms
from transformers import Dinov2Model

MEAN, STDDEV = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def main(folder: str, output: str) -> None:
    steps = [transforms.Resize((224, 224)), transforms.ToTensor()]
    transform = transforms.Compose([*steps, transforms.Normalize(MEAN, STDDEV)])
    loader = torch.utils.data.DataLoader(datasets.ImageFolder(folder, transform), 16, num_workers=2)
    model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    with torch.inference_mode():
        np.save(output, torch.cat([model(images).pooler_output for images, _ in loader]).numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
