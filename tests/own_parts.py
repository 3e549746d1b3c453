"""A plugin with the habits that users' code has."""

import torch
from torch import nn

import sanet


@sanet.nn.register("tied")
class Tied(nn.Module):
    """It shares weights, has a `backbone`, leaves a parameter unused, and calls `view`."""

    def __init__(self, width=4):
        super().__init__()
        self.backbone = self.again = nn.Conv2d(3, width, 1, 2)
        self.decide = nn.Conv2d(width, 1, 1)
        self.spare = nn.Parameter(torch.zeros(1))

    def forward(self, image, stack):
        features = self.backbone(image + stack.mean(dim=2))
        return self.decide(features.view(len(image), -1).view(features.shape))


@sanet.nn.register("flat")
class Flat(nn.Conv2d):
    def __init__(self):
        super().__init__(3, 1, 1)

    def forward(self, image, stack):
        return super().forward(image)[:, 0]


@sanet.nn.register("pyramid", "backbone")
class Pyramid(nn.ModuleList):
    def __init__(self):
        super().__init__(nn.Conv2d(3, 2 * stride, stride, stride) for stride in (8, 16, 32))

    def forward(self, image):
        return [level(image) for level in self]


@sanet.nn.register("seven", "loss")
def seven(outputs, mask):
    return 7 + 0 * (outputs[0] - mask).mean()
