"""Prints the images a second of a training step in PyTorch, from the median step."""

import argparse
import statistics
import time

import torch

from benchmarks.pytorch.bound import GROUP_SIZE
from benchmarks.pytorch.fast import Fast
from benchmarks.pytorch.paper import Paper

NETWORKS = {"paper": Paper, "fast": Fast}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--networks", choices=NETWORKS, default="paper")
    parser.add_argument("--groups", type=int, default=20)
    parser.add_argument("--steps", type=int, default=15)
    parser.add_argument("--device", default="cpu")
    args = parser.parse_args()

    model = NETWORKS[args.networks]().to(args.device, memory_format=torch.channels_last)
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    images = torch.randn(args.groups * GROUP_SIZE, 3, 64, 64)
    images = images.to(args.device, memory_format=torch.channels_last)
    seconds = []
    for _ in range(args.steps):
        start = time.perf_counter()
        optimizer.zero_grad()
        loss = model(images)
        loss.backward()
        optimizer.step()
        loss.item()  # Waits for the device.
        seconds.append(time.perf_counter() - start)
    print(f"{len(images) / statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
