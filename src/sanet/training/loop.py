"""The one training loop. Each of a run's processes goes through it, and the first one writes.

The order of the samples and every random number follow from the seed and the `Progress`. So a run
that goes on from a checkpoint ends with the weights of an unbroken one.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from lightning.fabric import Fabric
from torch import nn

from sanet.errors import SanetError
from sanet.models.card import Card
from sanet.nn.layers import lay_out_channels_last
from sanet.nn.storage import list_own_tensors, save_network
from sanet.progress import log
from sanet.training import signals
from sanet.training.batches import Batches, load_batches
from sanet.training.checkpoint import Checkpoint, list_states
from sanet.training.machine import Machine
from sanet.training.monitor import Monitor
from sanet.training.optimiser import build_optimiser
from sanet.training.recipe import Recipe
from sanet.training.run import Run
from sanet.training.schedule import compute_learning_rate
from sanet.training.task import Key, Samples, Stage
from sanet.training.validation import average_s, round_for_card, validate


@dataclass
class Loop:
    recipe: Recipe
    machine: Machine
    run: Run
    card: Card
    stages: Sequence[Stage]
    asked_to_stop: bool = False
    optimiser: Any = None
    monitor: Monitor | None = None

    def train(self, fabric: Fabric, network: nn.Module) -> None:
        """What each process does, with its own copy of this loop and of the network."""
        self.fabric, self.network = fabric, lay_out_channels_last(network)
        checkpoint = Checkpoint.read(self.run.checkpoint)
        self.progress, self.saved_at = checkpoint.progress, time.monotonic()
        network.load_state_dict(checkpoint.network, strict=False)
        if checkpoint.precision:
            fabric.strategy.precision.load_state_dict(checkpoint.precision)
        with signals.handle(self._ask_to_stop):
            if self.recipe.start_from and checkpoint.is_empty:
                self._score_start(self.stages[-1])
            for stage in self.stages:
                if self.progress.epoch in stage.epochs:
                    self._train_stage(stage, checkpoint)

    def _ask_to_stop(self, *_: Any) -> None:
        self.asked_to_stop = True

    def _score_start(self, stage: Stage) -> None:
        """The starting model is the best so far, until an epoch does better."""
        if self.fabric.is_global_zero:
            log.info("Scoring the starting model")
        module = self.fabric.to_device(stage.select(self.network))
        self.progress.start, _ = validate(self.fabric, module, stage.validation, self._load)
        if self.progress.start and self.fabric.is_global_zero:
            scores = round_for_card(self.progress.start).items()
            log.info(
                "The starting model: %s", ", ".join(f"{key} {value:g}" for key, value in scores)
            )
            self._save_best(self.progress.start)
        self._save_checkpoint()

    def _train_stage(self, stage: Stage, checkpoint: Checkpoint) -> None:
        fabric, progress = self.fabric, self.progress
        module = fabric.to_device(stage.select(self.network))
        half = fabric.strategy.precision.precision == "bf16-mixed"
        optimiser = build_optimiser(module.parameters(), self.recipe.optimiser, half)
        if progress.epoch > stage.epochs.start or progress.batch:  # it was stopped in this stage
            checkpoint.restore_optimiser(optimiser, self.network)
        shared, self.optimiser = fabric.setup(module, optimiser)

        steps = len(stage.training) // self.recipe.batch_size
        if fabric.is_global_zero:
            self.monitor = Monitor(
                self.run.folder, progress, stage.epochs, steps, self.recipe.epochs
            )
        try:
            while progress.epoch in stage.epochs:
                self._train_epoch(stage, shared, steps)
                self._end_epoch(stage, module)
        finally:
            if self.monitor:
                self.monitor.close()

    def _train_epoch(self, stage: Stage, module: Any, steps: int) -> None:
        recipe, progress = self.recipe, self.progress
        _set_training_mode(module, recipe.frozen_norm)
        order = np.random.default_rng([recipe.seed, progress.epoch]).permutation(
            len(stage.training)
        )
        left = order[progress.batch * recipe.batch_size : steps * recipe.batch_size].tolist()
        keys = [(progress.epoch, index) for index in left]
        losses = [row["loss"] for row in progress.history]
        with self._load(stage.training, keys) as batches:
            while passes := list(islice(batches, recipe.accumulate)):
                epochs_done = progress.epoch + progress.batch / steps
                rate = compute_learning_rate(recipe.optimiser, stage.epochs, epochs_done, losses)
                loss = self._step(stage, module, passes, rate)
                progress.batch += 1
                progress.loss_sum += loss
                if self.monitor:
                    self.monitor.note_step(loss)
                # An epoch's last step is saved with its validation, so a resume skips neither.
                if progress.batch < steps:
                    if time.monotonic() - self.saved_at > self.machine.checkpoint_seconds:
                        self._save_checkpoint()
                    self._stop_if_asked()

    def _step(self, stage: Stage, module: Any, passes: Sequence[Any], rate: float) -> float:
        """One step of the optimiser. Returns its mean loss over the passes and the processes."""
        fabric, total = self.fabric, torch.zeros((), device=self.fabric.device)
        self.optimiser.zero_grad()
        for number, (inputs, mask, indices) in enumerate(passes, start=1):
            seeds = np.random.SeedSequence([self.recipe.seed, self.progress.epoch, int(indices[0])])
            torch.manual_seed(int(seeds.generate_state(1)[0]))
            with fabric.no_backward_sync(module, enabled=number < len(passes)):
                with fabric.autocast():
                    loss = stage.loss(module(*inputs), mask) / len(passes)
                fabric.backward(loss)
            total += loss.detach()
        mean = float(fabric.strategy.all_reduce(total, reduce_op="mean"))
        self._require_finite(np.isfinite(mean))
        if limit := self.recipe.optimiser.clip_value:
            fabric.clip_gradients(module, self.optimiser, clip_val=limit)
        for group in self.optimiser.param_groups:
            group["lr"] = rate
        self.optimiser.step()
        return mean

    def _end_epoch(self, stage: Stage, module: nn.Module) -> None:
        progress, rate = self.progress, self.optimiser.param_groups[0]["lr"]
        scores, examples = validate(self.fabric, module, stage.validation, self._load)
        scores = {"loss": progress.loss_sum / progress.batch, **scores}
        if self.monitor:
            self.monitor.note_epoch(scores, rate, examples)
        rivals = [progress.start, *progress.history[stage.epochs.start :]]
        if stage.gives_result and average_s(scores) >= max(map(average_s, rivals)):
            self._save_best(scores)
        progress.history.append({"epoch": progress.epoch + 1, "learning_rate": rate, **scores})
        progress.epoch, progress.batch, progress.loss_sum = progress.epoch + 1, 0, 0
        if self.fabric.is_global_zero:
            self.run.write_log(progress.history)
        self._save_checkpoint()
        self._stop_if_asked()

    def _load(self, samples: Samples, keys: Sequence[Key]) -> Batches:
        size = self.recipe.batch_size // (self.fabric.world_size * self.recipe.accumulate)
        return load_batches(self.fabric, samples, keys, size, self.machine.loaders)

    def _stop_if_asked(self) -> None:
        if self.fabric.strategy.reduce_boolean_decision(self.asked_to_stop, all=False):
            self._save_checkpoint()
            self.fabric.barrier()
            place = f"epoch {self.progress.epoch + 1}, after step {self.progress.batch}"
            raise SanetError(f"{self.run.folder}: stopped and saved in {place}", signals.RESUME)

    def _save_best(self, scores: dict[str, float]) -> None:
        if self.fabric.is_global_zero:
            self._require_finite(_is_finite(self.network))
            card = self.card.model_copy(update={"scores": round_for_card(scores)})
            save_network(self.network, card, self.run.best)

    def _save_checkpoint(self) -> None:
        if self.fabric.is_global_zero:
            self._require_finite(_is_finite(self.network))
            states = list_states(self.optimiser, self.network) if self.optimiser else {}
            scaler = self.fabric.strategy.precision.state_dict()
            checkpoint = Checkpoint(self.progress, list_own_tensors(self.network), states, scaler)
            checkpoint.write(self.run.checkpoint)
        self.saved_at = time.monotonic()

    def _require_finite(self, is_finite: bool) -> None:
        if not is_finite:
            raise SanetError(
                f"training became non-finite in epoch {self.progress.epoch + 1}; "
                "any earlier checkpoint is kept",
                "start a new run with a lower optimiser.learning_rate or full precision",
            )


def _set_training_mode(module: nn.Module, frozen_norm: bool) -> None:
    """Frozen layers act as they will in use: without dropout, and with fixed statistics."""
    module.train()
    for layer in module.modules():
        parameters = list(layer.parameters())
        is_frozen = parameters and not any(each.requires_grad for each in parameters)
        is_norm = isinstance(layer, nn.modules.batchnorm._BatchNorm)
        if is_frozen or (is_norm and frozen_norm):
            layer.eval()


def _is_finite(network: nn.Module) -> bool:
    return all(tensor.isfinite().all() for tensor in list_own_tensors(network).values())
