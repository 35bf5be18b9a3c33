"""The rival of docs/trunk.md: all of DINOv2-small tuned at 224 pixels, by our contrast.

    python benchmarks/pytorch/whole_trunk.py DIR --minutes=10 --split=test

DIR has train, validation and test, each with a folder for each class. It needs PyTorch and
transformers. Loading the pictures and scoring are outside the budget, as they are for launch.train.
It uses a GPU where there is one. --steps takes the place of --minutes, so that a GPU can search for
the best settings at the steps that a CPU would take.
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch.nn import functional
from transformers import Dinov2Model

SIDE, TEMPERATURE, WARM_UP_SHARE, GALLERIES = 224, 0.07, 0.1, 100
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
MEAN, STDDEV = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], device=DEVICE)


def read(folder: Path) -> list[Any]:
    """Each class's pictures."""

    def picture(path: Path) -> Any:
        with Image.open(path) as image:
            return np.array(ImageOps.pad(image.convert("RGB"), (SIDE, SIDE), color="grey"))

    classes = (sorted(one.iterdir()) for one in sorted(folder.iterdir()))
    return [torch.tensor(np.stack(list(map(picture, paths)))) for paths in classes]


def codes(model: Any, images: Any) -> Any:
    pixels = ((images.to(DEVICE) / 255 - MEAN) / STDDEV).permute(0, 3, 1, 2)
    with torch.autocast(DEVICE, torch.bfloat16):
        tokens = model(pixels).pooler_output
    return functional.normalize(tokens.float(), dim=1).cpu()


def tune(model: Any, classes: list[Any], arguments: argparse.Namespace) -> int:
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    random, start, steps = np.random.default_rng(arguments.seed), time.monotonic(), 0

    def share_spent() -> float:
        if arguments.steps:
            return float(steps / arguments.steps)
        return float((time.monotonic() - start) / 60 / arguments.minutes)

    while (spent := share_spent()) < 1:
        pace = min(spent / WARM_UP_SHARE, (1 - spent) / (1 - WARM_UP_SHARE))
        optimizer.param_groups[0]["lr"] = arguments.learning_rate * pace
        chosen = random.choice(len(classes), arguments.batch_size, replace=False)
        groups = [
            classes[n][random.permutation(len(classes[n]))[: arguments.group_size]] for n in chosen
        ]
        ids = torch.tensor(np.repeat(chosen, list(map(len, groups))))
        unit = codes(model, torch.cat(groups))
        scores, alike = unit @ unit.T / TEMPERATURE, ids[:, None] == ids
        rivals = scores.masked_fill(alike, -1e9).logsumexp(1, keepdim=True)
        pairs = alike & ~torch.eye(len(ids), dtype=torch.bool)
        losses = (functional.softplus(rivals - scores) * pairs).sum(1) / pairs.sum(1).clamp(min=1)
        optimizer.zero_grad()
        losses.mean().backward()
        optimizer.step()
        steps += 1
    return steps


def one_shot(model: Any, classes: list[Any]) -> float:
    """Every class counts alike."""
    with torch.no_grad():
        units = [
            torch.cat([codes(model, part) for part in one.split(16)]).numpy() for one in classes
        ]
    random, shares = np.random.default_rng(0), []
    for _ in range(GALLERIES):
        known = [random.integers(len(one)) for one in units]
        gallery = np.stack([one[index] for one, index in zip(units, known, strict=True)])
        for number, (one, index) in enumerate(zip(units, known, strict=True)):
            if len(probes := np.delete(one, index, axis=0)):
                shares.append(np.mean((probes @ gallery.T).argmax(axis=1) == number))
    return 100 * float(np.mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", nargs="+", default=["validation"])
    for name, default in {"minutes": 10.0, "learning_rate": 2e-5}.items():
        parser.add_argument(f"--{name}", type=float, default=default)
    for name, default in {"batch_size": 8, "group_size": 4, "steps": 0, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    model = Dinov2Model.from_pretrained("facebook/dinov2-small").to(DEVICE)
    steps = tune(model, read(arguments.data_dir / "train"), arguments)
    for split in arguments.split:
        score = one_shot(model, read(arguments.data_dir / split))
        print(f"{steps} steps; 1-shot on {split}: {score:.1f} %")


if __name__ == "__main__":
    main()
