"""The step that tunes DINOv2-small's upper half, from tokens that the lower half has given."""

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, BLOCKS = 384, 6, 6
# Three tenths of the patches at 168 pixels, and the class token.
GROUPS, MEMBERS, TOKENS = 8, 4, 44
TEMPERATURE = 0.07


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.scales = nn.LayerNorm(WIDTH), nn.Parameter(torch.ones(2, WIDTH))
        self.query, self.key, self.value, self.output = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        up, down = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.perceptron = nn.Sequential(nn.LayerNorm(WIDTH), up, nn.GELU(), down)

    def forward(self, tokens: Tensor, asked: int) -> Tensor:
        """Gives the first `asked` tokens."""
        normal = self.norm(tokens)
        parts = self.query(normal[:, :asked]), self.key(normal), self.value(normal)
        by_head = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in parts)
        mixed = functional.scaled_dot_product_attention(*by_head).transpose(1, 2).flatten(2)
        tokens = tokens[:, :asked] + self.scales[0] * self.output(mixed)
        return tokens + self.scales[1] * self.perceptron(tokens)


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks, self.norm = nn.ModuleList(Block() for _ in range(BLOCKS)), nn.LayerNorm(WIDTH)

    def batch(self) -> Tensor:
        return torch.randn(GROUPS * MEMBERS, TOKENS, WIDTH)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        return [torch.optim.Adam(self.parameters(), 5e-5, fused=True)]

    def forward(self, tokens: Tensor) -> Tensor:
        for block in self.blocks:
            tokens = block(tokens, 1 if block is self.blocks[-1] else TOKENS)
        unit = functional.normalize(self.norm(tokens[:, 0]).float(), dim=1)
        ids = torch.arange(len(unit), device=unit.device) // MEMBERS
        scores, alike = unit @ unit.T / TEMPERATURE, ids[:, None] == ids
        rivals = scores.masked_fill(alike, -1e4).logsumexp(1, keepdim=True)
        return (functional.softplus(rivals - scores) * alike).mean()
