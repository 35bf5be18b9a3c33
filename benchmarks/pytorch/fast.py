"""Our `fast` networks, layer for layer, as matrix products on grids with their channels last."""

from torch import Tensor, nn

from benchmarks.pytorch.bound import GVAE, Gaussian

CONTENT, TRANSFORMATION, HIDDEN = 16, 3, 256


def normalised(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, outputs, False), nn.BatchNorm1d(outputs), nn.ReLU(True))


def dense(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU(True))


def merged(grid: Tensor, side: int, layer: nn.Module) -> Tensor:
    count, cells = len(grid), grid.shape[1] // side
    patches = grid.reshape(count, cells, side, cells, -1).transpose(2, 3)
    return layer(patches.reshape(count * cells**2, -1)).view(count, cells, cells, -1)


def gaussian(outputs: Tensor) -> Gaussian:
    mean, log_variance = outputs.chunk(2, 1)
    return mean, log_variance.exp()


class Fast(GVAE):
    def __init__(self) -> None:
        super().__init__()
        self.trunk = nn.ModuleList([normalised(48, 32), normalised(128, 64), normalised(256, 128)])
        self.content = normalised(512, HIDDEN).append(nn.Linear(HIDDEN, 2 * CONTENT))
        self.transformation = normalised(2048, HIDDEN).append(nn.Linear(HIDDEN, 2 * TRANSFORMATION))
        self.style = dense(CONTENT, HIDDEN)
        self.layout = nn.Sequential(
            dense(TRANSFORMATION, HIDDEN), dense(HIDDEN, HIDDEN), dense(HIDDEN, 4096)
        )
        self.scales = nn.ModuleList([nn.Linear(HIDDEN, 64), nn.Linear(HIDDEN, 128)])
        self.shifts = nn.ModuleList([nn.Linear(HIDDEN, 64), nn.Linear(HIDDEN, 128)])
        self.painters = nn.ModuleList([dense(64, 128), dense(128, 128)])
        self.patches = nn.Linear(128, 192)

    def encode(self, images: Tensor) -> tuple[Gaussian, Gaussian]:
        grid = merged(merged(images.permute(0, 2, 3, 1), 4, self.trunk[0]), 2, self.trunk[1])
        transformation = self.transformation(merged(grid, 2, self.trunk[2]).flatten(1)) * 0.1
        return gaussian(self.content(grid.mean(2).flatten(1))), gaussian(transformation)

    def decode(self, content: Tensor, transformation: Tensor) -> Tensor:
        style, grid = self.style(content)[:, None], self.layout(transformation).view(-1, 64, 64)
        for scale, shift, painter in zip(self.scales, self.shifts, self.painters, strict=True):
            modulated = shift(style).addcmul(grid, scale(style))
            grid = painter(modulated.flatten(0, 1)).view(-1, 64, 128)
        pixels = self.patches(grid).view(-1, 8, 8, 8, 24).transpose(2, 3).reshape(-1, 64, 64, 3)
        return pixels.permute(0, 3, 1, 2)
