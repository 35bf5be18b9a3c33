"""Prints the images a second of a training step in PyTorch, and then its GFLOP an image."""

import argparse
import pkgutil

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.measuring import median_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--networks", choices=("paper", "fast", "trunk", "drawing"), default="paper"
    )
    parser.add_argument("--steps", type=int, default=15)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--bfloat16", action="store_true")
    args = parser.parse_args()

    model = pkgutil.resolve_name(f"benchmarks.pytorch.{args.networks}:{args.networks.title()}")()
    model.to(args.device, memory_format=torch.channels_last)
    optimizers, batch = model.optimizers(), model.batch().to(args.device)

    def step() -> None:
        model.zero_grad()
        with torch.autocast(args.device, torch.bfloat16, enabled=args.bfloat16):
            loss = model(batch)
        loss.backward()
        for optimizer in optimizers:
            optimizer.step()
        loss.item()  # Waits for the device.

    speed = len(batch) / median_seconds(step, args.steps)
    with FlopCounterMode(display=False) as counter:
        step()
    print(f"{speed:.1f} {counter.get_total_flops() / len(batch) / 1e9:.3g}")


if __name__ == "__main__":
    main()
