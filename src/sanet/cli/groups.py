"""Options that belong together, as one parameter of a command."""

from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any

import sanet
from sanet.cli import options


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """typer knows no groups. It is shown the fields of each parameter that is a dataclass."""
    groups: dict[str, Any] = {}
    shown: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            shown += signature(groups[name]).parameters.values()
        else:
            shown.append(parameter)

    @wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{key: values.pop(key) for key in signature(group).parameters})
        command(**values)

    by_keyword = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in shown]
    run.__signature__ = Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run


@dataclass
class ModelOptions:
    """`backbones` and `plugins` have taken effect already, through their options' callbacks."""

    model: options.ModelName = "default"
    device: options.Device = "auto"
    backbones: options.Backbones = None
    plugins: options.Plugins = None

    def load(self) -> "sanet.Model":
        return sanet.load(self.model, self.device)


@dataclass
class DatasetOptions:
    split: options.Split = None
    scene_list: options.SceneList = None
    images: options.Images = None
    stacks: options.Stacks = None

    def open(self, path: Path, masks: Path | None = None) -> "sanet.Dataset":
        folders = sanet.Folders(self.images, masks, self.stacks)
        return sanet.open_dataset(path, self.split, self.scene_list, folders)
