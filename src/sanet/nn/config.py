"""A network's settings, and all that follows from them."""

from abc import abstractmethod
from collections.abc import Collection
from inspect import signature
from typing import Any

from pydantic import ConfigDict
from torch import nn

from sanet.errors import SanetError
from sanet.models.card import Card
from sanet.models.settings import Architecture, Finishing, HubFile, Inputs
from sanet.nn.plugin import PluginNetwork
from sanet.nn.registry import Role, list_parts, require_part


class NetworkConfig(Architecture):
    """One kind of network, as a recipe's `model` holds it. Its fields are the [model] table's keys.

    Examples
    --------
    >>> config = sanet.load_recipe("mine.toml").model
    >>> sanet.nn.save_network(config.build(), config.make_card("new"), "new.safetensors")
    """

    model_config = ConfigDict(extra="forbid")

    @abstractmethod
    def build(self, pretrained: bool = False) -> nn.Module:
        """An untrained network; with `pretrained`, its backbones start from others' weights."""

    @property
    @abstractmethod
    def inputs(self) -> Inputs:
        """How pictures become its tensors."""

    @property
    def finishing(self) -> Finishing:
        """How its logits become a map."""
        return Finishing()

    @property
    def frozen_backbone(self) -> HubFile | None:
        """The weights that come from the hub, and that its model files therefore leave out."""
        return None

    @property
    def reads_stack(self) -> bool:
        """Whether it needs stacks to train."""
        return True

    @property
    def plugin_part(self) -> tuple[Role, str] | None:
        """The part of it that may come from a plugin."""
        return None

    @classmethod
    def list_defaults(cls, kind: str, given: Collection[str]) -> dict[str, Any]:
        """Every key that it takes, with its default or None. `given` are a recipe's keys."""
        return {key: field.default for key, field in cls.model_fields.items()} | {"kind": kind}

    def make_card(self, name: str) -> Card:
        """The card of a model of this network, before anything is known of its training."""
        plugin = ""
        if self.plugin_part:
            role, key = self.plugin_part
            plugin = getattr(list_parts(role).get(key), "__module__", "")
        return Card(
            name=name,
            architecture=Architecture(**self.model_dump(mode="json")),
            inputs=self.inputs,
            finishing=self.finishing,
            frozen_backbone=self.frozen_backbone,
            plugin=plugin,
        )


class PluginConfig(NetworkConfig):
    """That of a bare torch module. Its further keys are the constructor's arguments."""

    model_config = ConfigDict(extra="allow")

    def build(self, pretrained: bool = False) -> nn.Module:
        constructor, arguments = require_part("network", self.kind), self.model_extra or {}
        try:
            signature(constructor).bind(**arguments)
        except TypeError as error:
            raise SanetError(f"the network {self.kind}: {error}", "match it and [model]") from None
        return PluginNetwork(self.kind, constructor(**arguments))

    @property
    def inputs(self) -> Inputs:
        return Inputs(image_size=self.input_size, stack_size=self.input_size, short_stack="repeat")

    @property
    def reads_stack(self) -> bool:
        return getattr(list_parts("network").get(self.kind), "reads_stack", True)

    @property
    def plugin_part(self) -> tuple[Role, str]:
        return "network", self.kind

    @classmethod
    def list_defaults(cls, kind: str, given: Collection[str]) -> dict[str, Any]:
        defaults: dict[str, Any] = {}
        for parameter in signature(require_part("network", kind)).parameters.values():
            if parameter.kind == parameter.VAR_KEYWORD:
                defaults = dict.fromkeys(given) | defaults
            elif parameter.kind != parameter.VAR_POSITIONAL:
                fits_toml = isinstance(parameter.default, int | float | str)
                defaults[parameter.name] = parameter.default if fits_toml else None
        return defaults | super().list_defaults(kind, given)


def find_config_type(kind: str) -> type[NetworkConfig]:
    """A network is registered by its config, or else by its constructor alone."""
    part = list_parts("network").get(kind)
    return part if isinstance(part, type) and issubclass(part, NetworkConfig) else PluginConfig


def configure(architecture: Architecture) -> NetworkConfig:
    """The config of the network that a card describes."""
    return find_config_type(architecture.kind)(**architecture.model_dump())
