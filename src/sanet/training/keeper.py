"""The callback that makes a run last: checkpoints, the best model, and logs."""

import logging
import time
import warnings
from datetime import timedelta
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from torch.nn import functional
from torch.utils.tensorboard import SummaryWriter

from sanet.errors import SanetError
from sanet.models.card import Card
from sanet.models.preprocess import DEVIATION, MEAN
from sanet.nn.storage import own_tensors, save_network
from sanet.progress import log, show_messages
from sanet.training import signals
from sanet.training.module import Learner, diverged
from sanet.training.run import Run
from sanet.training.validation import for_card, merit

REPORT_SECONDS = 60


class Keeper(Callback):
    def __init__(self, run: Run, card: Card, states: dict[str, Any], every_seconds: float) -> None:
        self.run, self.card, self.states, self.every_seconds = run, card, states, every_seconds
        self.verbose, self.stopping = bool(log.handlers), False

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A spawned process meets this before Lightning speaks, and has none of our settings."""
        vars(self).update(state)
        quieten_lightning()
        warnings.filterwarnings("ignore", module="lightning")
        if self.verbose:
            show_messages()

    def on_train_start(self, trainer: Trainer, learner: Any) -> None:
        # Each stage has its own optimiser.
        if self.states and _stage_step(learner):
            trainer.optimizers[0].load_state_dict(self.states["optimiser"])
            trainer.precision_plugin.load_state_dict(self.states["precision"])
        self.states = {}
        # In place of Lightning's handlers, which save nothing and exit with 0. It restores ours.
        signals.handle(self._ask_to_stop)
        self.started = self.saved = self.reported = time.monotonic()
        self.first_step = _step(learner)
        if trainer.is_global_zero:
            self.board = SummaryWriter(
                self.run.folder / "tensorboard", purge_step=_step(learner) + 1
            )

    def on_train_batch_end(
        self, trainer: Trainer, learner: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if (batch_idx + 1) % learner.recipe.accumulate:
            return
        progress = learner.progress
        rate = learner.learning_rate()
        progress.batch += 1
        self.rate = rate
        if trainer.is_global_zero:
            self._after_step(trainer, learner, outputs)
        if progress.batch < learner.steps_per_epoch:
            self._stop_if_asked(trainer, learner)

    def _after_step(self, trainer: Trainer, learner: Learner, outputs: Any) -> None:
        progress = learner.progress
        self.board.add_scalar(
            "step_loss", outputs["loss"] * learner.recipe.accumulate, _step(learner)
        )
        if time.monotonic() - self.reported > REPORT_SECONDS:
            loss = progress.loss_sum / progress.batch
            self._report(
                learner, f"step {progress.batch}/{learner.steps_per_epoch}, loss {loss:.3f}"
            )
        # The epoch's last step is saved with its validation, so that a resumed run skips neither.
        due = time.monotonic() - self.saved > self.every_seconds
        if due and progress.batch < learner.steps_per_epoch:
            self._save(trainer, learner)

    def on_train_epoch_end(self, trainer: Trainer, learner: Any) -> None:
        progress = learner.progress
        scores = {"loss": progress.loss_sum / progress.batch, **learner.validation_scores()}
        row = {"epoch": progress.epoch + 1, "learning_rate": self.rate, **scores}
        if trainer.is_global_zero:
            self._log(learner, scores)
            rivals = [progress.start, *progress.history[learner.stage.epochs.start :]]
            whole = learner.stage.part != "photograph"
            if whole and all(merit(row) >= merit(earlier) for earlier in rivals):
                _require_finite(learner)
                card = self.card.model_copy(update={"scores": for_card(row)})
                save_network(learner.network, card, self.run.best)
        progress.history.append(row)
        progress.epoch, progress.batch, progress.loss_sum = progress.epoch + 1, 0, 0
        if trainer.is_global_zero:
            self.run.write_log(progress.history)
            self._save(trainer, learner)
        self._stop_if_asked(trainer, learner)

    def on_train_end(self, trainer: Trainer, learner: Any) -> None:
        if trainer.is_global_zero:
            self.board.close()

    def _ask_to_stop(self, *_: Any) -> None:
        self.stopping = True

    def _stop_if_asked(self, trainer: Trainer, learner: Learner) -> None:
        if trainer.strategy.reduce_boolean_decision(self.stopping, all=False):
            if trainer.is_global_zero:
                self._save(trainer, learner)
            trainer.strategy.barrier()
            raise SanetError(
                f"{self.run.folder}: stopped and saved in epoch {learner.progress.epoch + 1}, "
                f"after step {learner.progress.batch}; the same command resumes"
            )

    def _save(self, trainer: Trainer, learner: Learner) -> None:
        _require_finite(learner)
        states = {
            "network": own_tensors(learner.network),
            "optimiser": trainer.optimizers[0].state_dict(),
            "precision": trainer.precision_plugin.state_dict(),
        }
        self.run.save(learner.progress, states)
        self.saved = time.monotonic()

    def _log(self, learner: Learner, scores: dict[str, float]) -> None:
        for name, value in (scores | {"learning_rate": self.rate}).items():
            self.board.add_scalar(name, value, _step(learner))
        if learner.shown:
            rows = [_side_by_side(*scene) for scene in learner.shown]
            self.board.add_image("image, mask, prediction", torch.cat(rows, dim=1), _step(learner))
        self.board.flush()
        self._report(learner, ", ".join(f"{name} {value:.4g}" for name, value in scores.items()))

    def _report(self, learner: Learner, news: str) -> None:
        self.reported = time.monotonic()
        pace = (self.reported - self.started) / (_step(learner) - self.first_step)
        stage, epochs = learner.stage, learner.recipe.epochs
        steps = len(stage.epochs) * learner.steps_per_epoch - _stage_step(learner)
        left = f"{timedelta(seconds=round(pace * steps))} left"
        left += " of this stage" * (stage.epochs.stop < epochs)
        log.info("Epoch %d/%d: %s; %s", learner.progress.epoch + 1, epochs, news, left)


def quieten_lightning() -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)


def _step(learner: Learner) -> int:
    return learner.progress.epoch * learner.steps_per_epoch + learner.progress.batch


def _stage_step(learner: Learner) -> int:
    return _step(learner) - learner.stage.epochs.start * learner.steps_per_epoch


def _require_finite(learner: Learner) -> None:
    if not all(tensor.isfinite().all() for tensor in own_tensors(learner.network).values()):
        raise diverged(learner.progress)


def _side_by_side(image: torch.Tensor, mask: torch.Tensor, saliency: torch.Tensor) -> torch.Tensor:
    colour = image * torch.tensor(DEVIATION)[:, None, None] + torch.tensor(MEAN)[:, None, None]
    colour = functional.adaptive_avg_pool2d(colour, mask.shape[1]).clamp(0, 1)
    return torch.cat([colour, mask.expand(3, -1, -1), saliency.expand(3, -1, -1)], dim=2)
