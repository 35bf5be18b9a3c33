"""The drawing stage's networks, losses and optimiser, for the unet decoder of width 96.

It is spared the groups' random changes and the leak term, which our step has to compute.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18

IMAGES, FROM_PICTURES, FROM_CODES, PERCEIVED_EVERY = 128, 32, 6, 3
WIDTH, POSE, STYLE, LAYOUT, DIMS = 96, 24, 128, 32, 16


def dense(inputs: int, outputs: int, activation: type[nn.Module] = nn.ReLU) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs), activation())


def halving(inputs: int, outputs: int, side: int = 3, stride: int = 2) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, side, stride, int(side > stride)), nn.ReLU(True)
    )


def doubling(inputs: int, outputs: int, side: int = 3) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, 4 * outputs, side, 1, side // 2), nn.PixelShuffle(2))


def encoder(first: int, second: int, third: int, outputs: int) -> nn.Sequential:
    grids = halving(3, first, 4, 4), halving(first, second), halving(second, third)
    return nn.Sequential(*grids, nn.Flatten(), nn.Linear(16 * third, outputs))


def normalised(grid: Tensor) -> Tensor:
    return grid * (grid.square().mean(1, keepdim=True) + 1e-6).rsqrt()


class Modulation(nn.Linear):
    def __init__(self, channels: int) -> None:
        super().__init__(STYLE, 2 * channels)

    def forward(self, grid: Tensor, condition: Tensor) -> Tensor:
        scale, shift = super().forward(condition)[..., None, None].chunk(2, 1)
        return shift.addcmul(grid, 1 + scale)


class MixingBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.Conv2d(WIDTH, 3 * WIDTH // 2, 1)
        self.attended, self.mixed = nn.Conv2d(WIDTH // 2, WIDTH, 1), nn.Conv2d(WIDTH, WIDTH, 1)
        self.convolution, self.modulation = nn.Conv2d(WIDTH, WIDTH, 3, 1, 1), Modulation(WIDTH)

    def forward(self, grid: Tensor, condition: Tensor) -> Tensor:
        cells = self.attention(normalised(grid)).flatten(2).mT[:, None]
        seen = functional.scaled_dot_product_attention(*cells.chunk(3, -1))
        grid = grid + self.attended(seen[:, 0].mT.unflatten(2, (8, 8)))
        hidden = self.modulation(self.convolution(normalised(grid)), condition)
        return grid + self.mixed(hidden.relu())


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        half, quarter, cells = WIDTH // 2, WIDTH // 4, 64 * LAYOUT
        self.pose = dense(DIMS, STYLE, nn.SiLU) + dense(STYLE, STYLE, nn.SiLU)
        self.pose_layout, self.style_layout = nn.Linear(STYLE, cells), nn.Linear(STYLE, cells)
        self.down = nn.ModuleList([halving(3, quarter, 4), halving(quarter, half)])
        self.down.append(halving(half, WIDTH))
        self.picture_style = nn.Sequential(nn.Conv2d(WIDTH, LAYOUT, 1), nn.Flatten())
        self.picture_style += dense(cells, STYLE)
        self.code_style, self.condition = dense(STYLE, STYLE), dense(3 * STYLE, STYLE, nn.SiLU)
        self.layout = nn.Conv2d(3 * LAYOUT, WIDTH, 1)
        self.modulations = nn.ModuleList(map(Modulation, (WIDTH, half, half)))
        self.blocks = nn.ModuleList([MixingBlock(), MixingBlock()])
        self.up = nn.ModuleList([doubling(WIDTH, half, 1), doubling(half, quarter)])
        self.refinement, self.last = nn.Conv2d(half, half, 3, 1, 1), doubling(quarter, 4)

    def forward(self, poses: Tensor, sources: Tensor, known: Tensor, content: Tensor) -> Tensor:
        grids = [sources]
        for layer in self.down:
            grids.append(layer(grids[-1]))
        style = torch.cat([self.picture_style(grids[-1]), self.code_style(content)])
        picture, finer, second, coarsest, seen = (
            functional.pad(rows, [0, 0] * (rows.ndim - 1) + [0, len(content)])
            for rows in (*grids, self.pose(known))
        )
        condition = self.condition(torch.cat([style, seen, pose := self.pose(poses)], 1))
        posed = self.pose_layout(pose)
        layouts = posed, self.style_layout(style) * (1 + posed), self.pose_layout(seen)
        grid = torch.cat([one.view(-1, 8, 8, LAYOUT) for one in layouts], 3).permute(0, 3, 1, 2)
        grid = self.layout(grid) + self.modulations[0](coarsest, condition)
        for block in self.blocks:
            grid = block(grid, condition)
        grid = (self.up[0](normalised(grid)) + self.modulations[1](second, condition)).relu()
        grid = grid + self.modulations[2](self.refinement(grid), condition).relu()
        gain, drawn = self.last((self.up[1](grid) + finer).relu()).split([1, 3], 1)
        return drawn.addcmul(gain, picture)


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes no convolution."""

    @torch.no_grad()
    def step(self) -> None:
        for kernel in self.param_groups[0]["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            matrix = momentum.mul_(0.9).add_(kernel.grad).flatten(1)
            wide = matrix.T if len(matrix) > matrix.shape[1] else matrix
            gram = wide @ wide.T
            scale, identity = gram.norm() + 1e-20, torch.eye(len(gram), device=gram.device)
            gram, product = gram / scale, identity * scale.rsqrt()
            for _ in range(4):
                factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
                product, gram = factor @ product, factor @ gram @ factor
            update = product @ matrix if wide is matrix else matrix @ product
            kernel.mul_(1 - 3e-4).sub_(update.view(kernel.shape), alpha=3e-3)


class Drawing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.content = encoder(32, 64, 128, STYLE).requires_grad_(False)
        self.transformation = encoder(POSE, 2 * POSE, 3 * POSE, STYLE)
        self.transformation += nn.Sequential(nn.ReLU(), nn.Linear(STYLE, 2 * DIMS))
        self.decoder, net = UNet(), resnet18().eval().requires_grad_(False)
        stem = nn.Sequential(net.conv1, net.bn1, net.relu)
        self.perceiver = nn.ModuleList([stem, nn.Sequential(net.maxpool, net.layer1), net.layer2])

    def batch(self) -> Tensor:
        return torch.randn(IMAGES, 3, 64, 64).to(memory_format=torch.channels_last)

    def optimizers(self) -> list[torch.optim.Optimizer]:
        trained = [weight for weight in self.parameters() if weight.requires_grad]
        adam = torch.optim.Adam([weight for weight in trained if weight.ndim == 1], fused=True)
        return [adam, Muon([weight for weight in trained if weight.ndim > 1], {})]

    def forward(self, images: Tensor) -> Tensor:
        mean, log_variance = self.transformation(images).chunk(2, 1)
        poses = mean + (log_variance / 2).exp() * torch.randn_like(mean)
        truths, known = images[: FROM_PICTURES + FROM_CODES], poses[-FROM_PICTURES:].detach()
        content = self.content(images)[:FROM_CODES]
        drawn = self.decoder(poses[: len(truths)], images[-FROM_PICTURES:], known, content)
        loss = (drawn - truths).square().mean()
        loss = loss + (mean.square() + log_variance.exp() - log_variance).mean()
        ours, theirs = drawn[::PERCEIVED_EVERY], truths[::PERCEIVED_EVERY]
        for stage in self.perceiver:
            ours, theirs = stage(ours), stage(theirs)
            loss = loss + (ours - theirs).abs().mean() / theirs.mean()
        return loss
