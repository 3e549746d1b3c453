"""The card that every model file carries: all it takes to rebuild and feed the network."""

from typing import Literal

from pydantic import Field

from sanet.errors import SanetError
from sanet.models.settings import Architecture, Cost, Finishing, HubFile, Inputs, Settings

CARD_FORMAT = 4


class Card(Settings):
    """All it takes to rebuild a model's network, feed it and finish its maps; and its history.

    Examples
    --------
    >>> card = sanet.load().card
    >>> card.architecture.kind, card.finishing.snapping
    ('compact', True)
    """

    format: int = CARD_FORMAT
    name: str
    architecture: Architecture
    inputs: Inputs
    finishing: Finishing
    gives: Literal["saliency", "matte"] = "saliency"
    frozen_backbone: HubFile | None = None
    plugin: str = ""
    """The module that registered its network or backbone. This name is only ever shown."""
    cost: Cost | None = None
    training_data: str = "unknown"
    held_out: dict[str, list[str]] = Field(default_factory=dict)
    """For each data set whose split was drawn in training, the scenes left for the test."""
    seen: str = ""
    """The identities of the scenes that it was trained or validated on, with spaces between."""
    scores: dict[str, float] = Field(default_factory=dict)
    notes: str = ""

    def require_saliency(self) -> None:
        """Raise SanetError for a matting network, which only refines another model's map."""
        if self.gives != "saliency":
            raise SanetError(
                f"{self.name}: is a matting network", "give a model that finds subjects"
            )
