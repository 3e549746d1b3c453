"""The shipped models' training: first the draft alone, and then all that follows it."""

from collections.abc import Sequence
from functools import cache, partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from sanet.datasets import Dataset
from sanet.nn.compact.network import CompactConfig
from sanet.nn.config import configure
from sanet.nn.loss import regret_loss
from sanet.nn.storage import list_own_tensors, load_tensors, read_tensors
from sanet.training.compact import modules
from sanet.training.compact.cache import Cached, fill_features, fill_sweeps
from sanet.training.compact.encoder import Encoder
from sanet.training.compact.plan import Planned, plan_variations
from sanet.training.compact.recipe import CompactData, CompactRecipe
from sanet.training.compact.samples import AS_DRAFTED, UNLABELLED, DraftSamples, HeadSamples
from sanet.training.compact.transfer import PROJECTION, fit_projection
from sanet.training.splits import Splits, split_scenes
from sanet.training.task import Loss, Samples, Stage, Start, Task

VALIDATIONS = {"validation": True, "validation_no_stack": False}
"""Whether each has the scenes' stacks."""
SURE = 2.2
"""A logit of nine chances in ten."""


class CompactTask(Task):
    recipe_type = CompactRecipe
    recipe: CompactRecipe
    takes_unlabelled = True

    @property
    def head_loss(self) -> Loss:
        return partial(revision_loss, self.loss)

    def split(self, datasets: Sequence[Dataset]) -> Splits:
        copies = 2 if self.recipe.data.mirrored else 1
        return split_scenes(datasets, self.recipe, self.takes_unlabelled, copies)

    def load_start(self, network: nn.Module, start: Start) -> None:
        tensors = read_tensors(start.path)
        if self._changes_backbone(start):  # `prepare` fits this layer anew
            tensors[PROJECTION] = list_own_tensors(network)[PROJECTION]
        load_tensors(network, tensors, start.path)

    def prepare(self, network: nn.Module, splits: Splits, start: Start | None) -> list[Stage]:
        recipe, draft_epochs = self.recipe, self.recipe.draft_epochs
        # A head fits any size, and learns sooner at a small one.
        side = min(recipe.model.input_size, recipe.data.training_size)
        make_encoder = cache(self._make_encoder)
        planned = plan_variations(splits.training + splits.unlabelled, recipe.data)
        cached = self._cache(planned, make_encoder(recipe.model, side))
        planned = plan_variations(splits.validation, CompactData())
        held_back = self._cache(planned, make_encoder(recipe.model, recipe.model.input_size))
        swept = (
            [each for each in cached if each.is_among(recipe.data.swept)]
            if draft_epochs
            else cached
        )
        fill_sweeps(swept + held_back)

        if start and self._changes_backbone(start):
            earlier = configure(start.card.architecture)
            assert isinstance(earlier, CompactConfig)
            weights = read_tensors(start.path)[PROJECTION]
            fitted = fit_projection(self._make_encoder(earlier, side), weights, swept)
            network.load_state_dict({PROJECTION: fitted}, strict=False)

        stages = (
            [self._make_draft_stage(range(draft_epochs), cached, held_back)] if draft_epochs else []
        )
        return [
            *stages,
            self._make_head_stage(range(draft_epochs, recipe.epochs), swept, held_back),
        ]

    def _make_draft_stage(
        self, epochs: range, cached: list[Cached], held_back: list[Cached]
    ) -> Stage:
        labelled = [each for each in cached if each.planned.labelled]
        training = DraftSamples(labelled, self.recipe, epochs)
        # The log has the same columns in every stage.
        validation = dict.fromkeys(VALIDATIONS, DraftSamples(held_back, self.recipe))
        return Stage(epochs, training, validation, self.loss, modules.Draft, gives_result=False)

    def _make_head_stage(
        self, epochs: range, cached: list[Cached], held_back: list[Cached]
    ) -> Stage:
        """All that follows a trained draft; or the whole head, if there was no stage before."""
        after_draft = epochs.start > 0
        training = HeadSamples(cached, self.recipe, epochs, after_draft=after_draft)
        validation: dict[str, Samples] = {
            name: HeadSamples(held_back, self.recipe, with_stacks=with_stacks)
            for name, with_stacks in VALIDATIONS.items()
        }
        select = modules.AfterDraft if after_draft else modules.WholeHead
        return Stage(epochs, training, validation, self.head_loss, select)

    def _cache(self, planned: list[Planned], encoder: Encoder) -> list[Cached]:
        assert self.machine.cache
        cached = [Cached(self.machine.cache, each, encoder) for each in planned]
        fill_features(cached, encoder)
        return cached

    def _make_encoder(self, model: CompactConfig, side: int) -> Encoder:
        return Encoder(model.model_copy(update={"input_size": side}), self.recipe, self.machine)

    def _changes_backbone(self, start: Start) -> bool:
        return start.card.frozen_backbone != self.recipe.model.frozen_backbone


def revision_loss(loss: Loss, outputs: Sequence[Tensor], mask: Tensor) -> Tensor:
    """`loss` on the trained outputs, and regret for what the stack takes from the draft."""
    result = outputs[0].float()
    draft = functional.interpolate(outputs[-1].detach().float(), None, 2, "bilinear")
    # A scene without a mask is labelled by the draft where that is sure, and is free elsewhere.
    pseudo_label = torch.where(draft.abs() > SURE, draft > 0, result.detach().sigmoid())
    mask = torch.where(mask == AS_DRAFTED, draft > 0, mask)
    mask = torch.where(mask == UNLABELLED, pseudo_label, mask)
    trained = [logits for logits in outputs if logits.requires_grad]
    return loss(trained, mask) + regret_loss(result, draft, mask)
