"""What a run shows as it goes: lines in the terminal, and curves and pictures in TensorBoard."""

import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

from sanet.models.preprocess import DEVIATION, MEAN
from sanet.progress import log
from sanet.training.checkpoint import Progress
from sanet.training.validation import Example

REPORT_SECONDS = 60


class Monitor:
    """Watches one stage, which has `steps` in each of its epochs, of a run of `epochs` in all."""

    def __init__(
        self, folder: Path, progress: Progress, stage: range, steps: int, epochs: int
    ) -> None:
        self.progress, self.stage, self.steps, self.epochs = progress, stage, steps, epochs
        self.started = self.reported = time.monotonic()
        self.first_step = self.step
        self.board = SummaryWriter(folder / "tensorboard", purge_step=self.step + 1)

    @property
    def step(self) -> int:
        return self.progress.epoch * self.steps + self.progress.batch

    def note_step(self, loss: float) -> None:
        self.board.add_scalar("step_loss", loss, self.step)
        if time.monotonic() - self.reported > REPORT_SECONDS:
            done = self.progress.batch
            self._report(f"step {done}/{self.steps}, loss {self.progress.loss_sum / done:.3f}")

    def note_epoch(
        self, scores: Mapping[str, float], rate: float, examples: Sequence[Example]
    ) -> None:
        for name, value in {**scores, "learning_rate": rate}.items():
            self.board.add_scalar(name, value, self.step)
        if examples:
            sheet = torch.cat(list(map(_draw_example, examples)), dim=1)
            self.board.add_image("image, mask, prediction", sheet, self.step)
        self.board.flush()
        self._report(", ".join(f"{name} {value:.4g}" for name, value in scores.items()))

    def close(self) -> None:
        self.board.close()

    def _report(self, news: str) -> None:
        self.reported = time.monotonic()
        pace = (self.reported - self.started) / (self.step - self.first_step)
        seconds = round(pace * (self.stage.stop * self.steps - self.step))
        left = f"{timedelta(seconds=seconds)} left"
        if self.stage.stop < self.epochs:
            left += " of this stage"
        log.info("Epoch %d/%d: %s; %s", self.progress.epoch + 1, self.epochs, news, left)


def _draw_example(example: Example) -> Tensor:
    image, mask, saliency = example
    colour = image * torch.tensor(DEVIATION)[:, None, None] + torch.tensor(MEAN)[:, None, None]
    colour = functional.adaptive_avg_pool2d(colour, mask.shape[1]).clamp(0, 1)
    return torch.cat([colour, mask.expand(3, -1, -1), saliency.expand(3, -1, -1)], dim=2)
