"""What the cards and runs of earlier formats meant by the keys that they lack."""

from typing import Any

from sanet.models.card import CARD_FORMAT

_COMPACT_BEFORE_FORMAT_3 = {
    "backbone": "dinov2-small",
    "context_width": 128,
    "context_depth": 2,
    "likeness": False,
    "draft": False,
    "revision": False,
}


def upgrade_card(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of a card of any released format, as today's format has them."""
    architecture = upgrade_architecture(fields["architecture"], fields["format"])
    fields = fields | {"architecture": architecture}
    if fields["format"] < 4:
        fields["finishing"] = _infer_finishing(architecture)
    return fields | {"format": CARD_FORMAT}


def upgrade_architecture(settings: dict[str, Any], version: int) -> dict[str, Any]:
    """A network's settings from a card or a run of that format `version`."""
    if version < 3 and settings["kind"] == "compact":
        return _COMPACT_BEFORE_FORMAT_3 | settings
    return settings


def _infer_finishing(architecture: dict[str, Any]) -> dict[str, Any]:
    """Until format 4, it followed from the architecture."""
    if architecture["kind"] != "compact":
        return {}
    revises = architecture["draft"] and architecture["revision"]
    return {"enlarging": "guided", "least_area": 0.001, "snapping": revises, "zoom_in": revises}
