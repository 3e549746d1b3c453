"""The paper's loss, and one that keeps a stack from doing harm."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from sanet.nn.registry import register

EPSILON = 1e-8
PIXELS = (1, 2, 3)


@register("hybrid", "loss")
def saliency_loss(outputs: Sequence[Tensor], mask: Tensor) -> Tensor:
    """The paper's loss: the sum of `hybrid_loss` over a network's outputs.

    Parameters
    ----------
    outputs : sequence of Tensor
        Logits (B, 1, h, w). Those that are coarser than the mask meet a pooled one.
    mask : Tensor
        (B, 1, H, W) in 0..1.

    Returns
    -------
    Tensor
        One number.

    Examples
    --------
    >>> outputs = torch.zeros(2, 1, 8, 8), torch.zeros(2, 1, 4, 4)
    >>> sanet.nn.saliency_loss(outputs, torch.ones(2, 1, 8, 8)).shape
    torch.Size([])
    """
    losses = [
        hybrid_loss(logits, functional.avg_pool2d(mask, mask.shape[2] // logits.shape[2]))
        for logits in outputs
    ]
    return torch.stack(losses).sum()


def hybrid_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """The sum of binary cross entropy, the IoU loss and the E-measure's loss.

    Parameters
    ----------
    logits, mask : Tensor
        Both (B, 1, H, W); the mask is in 0..1.

    Returns
    -------
    Tensor
        The mean over the batch.

    Examples
    --------
    >>> mask = torch.eye(4).reshape(1, 1, 4, 4)
    >>> float(sanet.nn.hybrid_loss(40 * mask - 20, mask)) < 1e-4
    True
    """
    # EPSILON vanishes in half precision.
    logits, mask = logits.float(), mask.float()
    saliency = logits.sigmoid()
    entropy = functional.binary_cross_entropy_with_logits(logits, mask)
    return entropy + _iou_loss(saliency, mask).mean() + _alignment_loss(saliency, mask).mean()


def regret_loss(result: Tensor, draft: Tensor, mask: Tensor) -> Tensor:
    """The share of the true subject that the `draft`'s logits had and the `result`'s have lost."""
    lost = (draft.sigmoid() - result.sigmoid()).relu() * (draft > 0) * mask
    return (lost.sum(PIXELS) / (mask.sum(PIXELS) + 1)).mean()


def _iou_loss(saliency: Tensor, mask: Tensor) -> Tensor:
    overlap = (saliency * mask).sum(PIXELS)
    return 1 - (overlap + 1) / ((saliency + mask).sum(PIXELS) - overlap + 1)


def _alignment_loss(saliency: Tensor, mask: Tensor) -> Tensor:
    a, b = (values - values.mean(PIXELS, keepdim=True) for values in (saliency, mask))
    alignment = (2 * a * b + EPSILON) / (a.square() + b.square() + EPSILON)
    return 1 - ((1 + alignment).square() / 4).mean(PIXELS)
