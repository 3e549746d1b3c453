"""One stage, in which the network's matte of a whole scene is its own prior for a part."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.training.matte.samples import IMAGE, PRIOR, STROKE, MatteSamples
from sanet.training.splits import Splits
from sanet.training.task import Stage, Start, Task


class MatteTask(Task):
    def prepare(self, network: nn.Module, splits: Splits, start: Start | None) -> list[Stage]:
        training = MatteSamples(splits.training, self.recipe, training=True)
        validation = {"validation": MatteSamples(splits.validation, self.recipe, training=False)}
        return [Stage(range(self.recipe.epochs), training, validation, matte_loss, TwoScales)]


class TwoScales(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, _: Tensor, part: Tensor, whole: Tensor, corners: Tensor
    ) -> tuple[Tensor, ...]:
        """The first input is only for the log's pictures."""
        coarse = self._run(whole, whole[:, PRIOR], is_own=False)
        enlarged = functional.interpolate(
            coarse.detach().sigmoid(), scale_factor=2, mode="bilinear"
        )
        side = part.shape[2]
        priors = [
            each[:, top : top + side, left : left + side]
            for each, (top, left) in zip(enlarged, corners.tolist(), strict=True)
        ]
        return self._run(part, torch.stack(priors), is_own=True), coarse

    def _run(self, planes: Tensor, prior: Tensor, is_own: bool) -> Tensor:
        hints = torch.cat([torch.full_like(prior, is_own), planes[:, STROKE]], dim=1)
        return self.network(planes[:, IMAGE], prior, hints)


def matte_loss(outputs: Sequence[Tensor], targets: Tensor) -> Tensor:
    """Cross entropy finds lost parts; the absolute error and its slopes keep edges sharp."""
    logits = torch.cat(list(outputs), dim=1).float()
    truth, weights = targets[:, 0::2].clamp(0, 1), targets[:, 1::2]
    error = logits.sigmoid() - truth
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    entropy = entropy - torch.special.entr(truth) - torch.special.entr(1 - truth)
    terms = (
        (entropy + 3 * error.abs()) * weights,
        error.diff(dim=3).abs() * weights[..., 1:],
        error.diff(dim=2).abs() * weights[..., 1:, :],
    )
    per_picture = torch.stack([term.mean(dim=(2, 3)) for term in terms]).sum(dim=0)
    # The root keeps scenes that cannot be solved from drowning those that can.
    return (per_picture + 0.02).sqrt().mean()
