"""Recipes: everything that decides what a run learns. These are the keys that every task has."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from sanet.models.settings import Settings
from sanet.nn.config import NetworkConfig

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]


class Data(Settings):
    """A recipe's [data] table."""

    validation: Annotated[float, Field(ge=0, lt=1)] = 0.05
    least_validation: PositiveInt = 1
    draw: dict[str, PositiveInt] = Field(default_factory=dict)
    limit: NonNegativeInt = 0
    share: Annotated[float, Field(gt=0, le=1)] = 1
    augment: bool = True
    simulate: bool = False


class Optimiser(Settings):
    """A recipe's [optimiser] table."""

    method: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 1e-5
    weight_decay: NonNegativeFloat = 0
    clip_value: NonNegativeFloat = 0.5
    schedule: Literal["steps", "plateau", "one-cycle"] = "steps"
    step_epochs: PositiveInt = 70
    patience: PositiveInt = 3


class Recipe(Settings):
    """Everything that decides what a run learns, with the keys in docs/training.md as fields.

    Make one with `load_recipe`, which checks them and picks the subclass that its network needs.

    Examples
    --------
    >>> recipe = sanet.load_recipe("paper")
    >>> recipe.epochs, recipe.model.backbone, recipe.optimiser.learning_rate
    (210, 'resnet50', 1e-05)
    """

    epochs: PositiveInt
    batch_size: PositiveInt = 2
    accumulate: PositiveInt = 1
    precision: Literal[Precision, "auto"] = "32-true"
    seed: NonNegativeInt = 0
    pretrained: bool = True
    start_from: str = ""
    frozen_norm: bool = False
    loss: str = "hybrid"
    model: SerializeAsAny[NetworkConfig]
    data: Data = Data()
    optimiser: Optimiser = Optimiser()

    def as_toml(self) -> str:
        """The text of a recipe file that states every key."""
        return tomli_w.dumps(self.model_dump(mode="json"))

    def as_settings(self) -> dict[str, Any]:
        """Every value by its dotted key, such as "optimiser.learning_rate"."""
        return flatten(self.model_dump(mode="json"))

    def extend(self, epochs: int) -> Self:
        """The recipe by which a run of this one goes on to more `epochs` in all."""
        return self.model_copy(update={"epochs": epochs})


def flatten(tables: Mapping[str, Any]) -> dict[str, Any]:
    """From TOML's tables to values by dotted keys."""
    flat: dict[str, Any] = {}
    for name, value in tables.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat
