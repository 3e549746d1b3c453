"""The training of a joint head, which has no draft to train apart or to label scenes with."""

from sanet.training.compact.recipe import CompactRecipe
from sanet.training.compact.task import CompactTask
from sanet.training.task import Loss


class JointRecipe(CompactRecipe):
    @property
    def draft_epochs(self) -> int:
        return 0


class JointTask(CompactTask):
    recipe_type = JointRecipe
    takes_unlabelled = False

    @property
    def head_loss(self) -> Loss:
        return self.loss
