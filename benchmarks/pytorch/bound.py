"""GVAE's loss, on random pixels that are already in memory: the baseline pays nothing for input."""

import torch
from torch import Tensor

GROUPS, GROUP_SIZE = 20, 5
# A mean and a variance.
Gaussian = tuple[Tensor, Tensor]


def sample(mean: Tensor, variance: Tensor) -> Tensor:
    return mean + variance.sqrt() * torch.randn_like(mean)


def kl(mean: Tensor, variance: Tensor) -> Tensor:
    return (mean.square() + variance - variance.log() - 1).sum() / 2


class GVAE(torch.nn.Module):
    def batch(self) -> Tensor:
        return torch.randn(GROUPS * GROUP_SIZE, 3, 64, 64).to(memory_format=torch.channels_last)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), fused=True)]

    def encode(self, images: Tensor) -> tuple[Gaussian, Gaussian]:
        """Each image's content and transformation."""
        raise NotImplementedError

    def decode(self, content: Tensor, transformation: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        """The negative bound per group, for images `[N, 3, 64, 64]` that come group by group."""
        members, transformation = self.encode(images)
        content = [moment.unflatten(0, (-1, GROUP_SIZE)).mean(1) for moment in members]
        shared = sample(*content).repeat_interleave(GROUP_SIZE, 0)
        error = (self.decode(shared, sample(*transformation)) - images).square().sum() / 2
        return (error + kl(*transformation) + kl(*content)) / len(content[0])
