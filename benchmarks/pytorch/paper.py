"""The networks of Hosoya 2019."""

import torch
from torch import Tensor, nn

from benchmarks.pytorch.bound import GVAE, Gaussian

CONTENT, TRANSFORMATION = 100, 3


def encoder(hidden: int, outputs: int) -> nn.Module:
    layers: list[nn.Module] = []
    for channels in (3, 64, 64):
        layers += [nn.Conv2d(channels, 64, 5, stride=2, padding=2), nn.ReLU()]
    head = nn.Flatten(), nn.Linear(4096, hidden), nn.ReLU(), nn.Linear(hidden, outputs)
    return nn.Sequential(*layers, *head)


def decoder() -> nn.Module:
    layers: list[nn.Module] = [nn.Linear(TRANSFORMATION + CONTENT, 128), nn.ReLU()]
    layers += [nn.Linear(128, 4096), nn.Unflatten(1, (64, 8, 8))]
    for channels in (64, 64, 3):
        layers += [nn.ReLU(), nn.ConvTranspose2d(64, channels, 6, stride=2, padding=2)]
    return nn.Sequential(*layers)


class Paper(GVAE):
    def __init__(self) -> None:
        super().__init__()
        self.g, self.r = encoder(64, TRANSFORMATION), encoder(64, TRANSFORMATION)
        self.h, self.s = encoder(100, CONTENT), encoder(100, CONTENT)
        self.f = decoder()

    def encode(self, images: Tensor) -> tuple[Gaussian, Gaussian]:
        transformation = self.g(images), (self.r(images) / 2).exp()
        return (self.h(images), (self.s(images) / 2).exp()), transformation

    def decode(self, content: Tensor, transformation: Tensor) -> Tensor:
        return self.f(torch.cat([transformation, content], 1))
