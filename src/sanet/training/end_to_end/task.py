"""One stage, which trains every layer."""

from torch import Tensor, nn

from sanet.nn.layers import to_channels_last
from sanet.training.end_to_end.samples import SceneSamples
from sanet.training.splits import Splits
from sanet.training.task import Stage, Start, Task


class EndToEndTask(Task):
    def prepare(self, network: nn.Module, splits: Splits, start: Start | None) -> list[Stage]:
        training = SceneSamples(splits.training, self.recipe, training=True)
        validation = {"validation": SceneSamples(splits.validation, self.recipe, training=False)}
        return [Stage(range(self.recipe.epochs), training, validation, self.loss, WholeNetwork)]


class WholeNetwork(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor, stack: Tensor) -> tuple[Tensor, ...]:
        return self.network(to_channels_last(image), to_channels_last(stack))
