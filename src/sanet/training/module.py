"""The Lightning wrapper: one step of training, and one pass over validation."""

import signal
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
import torch
from lightning.pytorch import LightningModule
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader

from sanet.errors import SanetError
from sanet.nn.layers import with_channels_last
from sanet.training import signals
from sanet.training.optimiser import build_optimiser
from sanet.training.recipe import Recipe
from sanet.training.run import Progress
from sanet.training.samples import Samples
from sanet.training.schedule import learning_rate
from sanet.training.stages import stage_at
from sanet.training.validation import Scored, maps_of, scores_of, summary

Batch = tuple[list[Tensor], Tensor, Tensor]
SHOWN_SCENES = 4


class Learner(LightningModule):
    """Lightning restores neither random state nor a place within an epoch; `progress` does both."""

    def __init__(
        self,
        network: nn.Module,
        recipe: Recipe,
        training: Samples,
        validation: Mapping[str, Samples],
        progress: Progress,
        workers: int,
    ) -> None:
        super().__init__()
        self.network = with_channels_last(network)
        self.recipe, self.progress, self.workers = recipe, progress, workers
        self.training_samples, self.validation_samples = training, validation
        self.stage = stage_at(recipe, progress.epoch)
        self.steps_per_epoch = len(training) // recipe.batch_size
        self.scored: Scored = {}
        self.shown: list[tuple[Tensor, Tensor, Tensor]] = []
        """Image, mask and map of the first validation scenes."""

    def configure_optimizers(self) -> torch.optim.Optimizer:
        half = self.trainer.precision == "bf16-mixed"
        return build_optimiser(self.parameters(), self.recipe.optimiser, half)

    def train_dataloader(self) -> DataLoader[Any]:
        epoch, size = self.progress.epoch, self.recipe.batch_size
        order = np.random.default_rng([self.recipe.seed, epoch]).permutation(
            len(self.training_samples)
        )
        left = order[self.progress.batch * size : self.steps_per_epoch * size]
        return self._loader(self.training_samples, epoch, left.tolist())

    def val_dataloader(self) -> list[DataLoader[Any]]:
        """Repeats scenes to give each process as many; `validation_scores` counts each once."""
        world = self.trainer.world_size
        return [
            self._loader(
                samples, 0, [i % len(samples) for i in range(-(-len(samples) // world) * world)]
            )
            for samples in self.validation_samples.values()
        ]

    def training_step(self, batch: Batch, _: int) -> Tensor:
        inputs, mask, numbers = batch
        progress = self.progress
        seeds = np.random.SeedSequence([self.recipe.seed, progress.epoch, int(numbers[0])])
        torch.manual_seed(int(seeds.generate_state(1)[0]))
        for group in self.trainer.optimizers[0].param_groups:
            group["lr"] = self.learning_rate()
        samples = self.training_samples
        loss = samples.loss(samples.outputs(self.network, inputs), mask)
        shared = self.trainer.strategy.reduce(loss.detach().clone(), reduce_op="mean")
        if not shared.isfinite():
            raise diverged(progress)
        progress.loss_sum += shared.item() / self.recipe.accumulate
        return loss

    def validation_step(self, batch: Batch, _: int, dataloader_idx: int = 0) -> None:
        inputs, masks, numbers = batch
        name = list(self.validation_samples)[dataloader_idx]
        maps = maps_of(self.network, self.validation_samples[name], inputs)
        for image, mask, saliency, number in zip(
            inputs[0], masks.cpu(), maps, numbers, strict=True
        ):
            self.scored[name, int(number)] = scores_of(saliency, mask)
            if len(self.shown) < SHOWN_SCENES:
                self.shown.append((image.cpu(), mask, saliency))

    def on_train_epoch_start(self) -> None:
        self.scored, self.shown = {}, []
        for layer in self.modules():
            is_frozen = {each.requires_grad for each in layer.parameters()} == {False}
            is_norm = isinstance(layer, nn.modules.batchnorm._BatchNorm)
            if is_frozen or (is_norm and self.recipe.frozen_norm):
                layer.eval()

    def learning_rate(self) -> float:
        done = self.progress.epoch + self.progress.batch / self.steps_per_epoch
        return learning_rate(self.recipe, done, [row["loss"] for row in self.progress.history])

    def validation_scores(self) -> dict[str, float]:
        """Over all processes, which must all call it."""
        parts: list[Any] = [self.scored] * self.trainer.world_size
        if len(parts) > 1:
            distributed.all_gather_object(parts, self.scored)
        scored = {key: scores for part in parts for key, scores in part.items()}
        return summary(scored, self.validation_samples)

    def _loader(self, samples: Samples, epoch: int, indices: list[int]) -> DataLoader[Any]:
        world = self.trainer.world_size
        return DataLoader(
            samples,
            batch_size=self.recipe.batch_size // (world * self.recipe.accumulate),
            sampler=[(epoch, index) for index in indices[self.global_rank :: world]],
            num_workers=self.workers,
            pin_memory=self.device.type == "cuda",
            worker_init_fn=_as_loader,
        )


def diverged(progress: Progress) -> SanetError:
    return SanetError(
        f"training became non-finite in epoch {progress.epoch + 1}; the last good checkpoint is "
        "kept; start a new run with a lower optimiser.learning_rate or full precision"
    )


def _as_loader(_: int) -> None:
    """A signal reaches the whole job, but a loader must last until its run has saved."""
    signals.handle(signal.SIG_IGN)
    cv2.setNumThreads(0)
