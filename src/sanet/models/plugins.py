"""Users' own networks, backbones and losses, by name. No name ever causes an import."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal, TypeVar

from sanet.errors import SanetError

GROUP = "sanet.plugins"
Role = Literal["network", "backbone", "loss"]
Part = TypeVar("Part", bound=Callable[..., Any])

_OURS = {("network", "paper"), ("network", "compact"), ("loss", "hybrid")}
_registered: dict[tuple[Role, str], Any] = {}


def register(name: str, role: Role = "network") -> Callable[[Part], Part]:
    """Make a class or a function known to recipes, as `model.kind`, `model.backbone` or `loss`."""
    if role not in ("network", "backbone", "loss") or not isinstance(name, str):
        raise SanetError('write @register("name"), with role="backbone" or "loss" for those')

    def note(part: Part) -> Part:
        earlier = _registered.get((role, name), part)
        if (role, name) in _OURS or earlier.__module__ != part.__module__:
            raise SanetError(f"there is a {role} called {name} already; choose another name")
        _registered[role, name] = part
        return part

    return note


def load_plugin(path: str | Path) -> None:
    """Run a Python file, as a module that the processes of a training run can import too."""
    path = Path(path)
    if path.suffix != ".py" or "." in path.stem or not path.is_file():
        raise SanetError(f"{path}: is no Python module; give a file such as mine.py")
    sys.path.append(str(path.resolve().parent))
    module = _imported(path, lambda: import_module(path.stem))
    if Path(getattr(module, "__file__", None) or "").resolve() != path.resolve():
        raise SanetError(f"{path}: has the name of another module; rename it")


def registered(role: Role, name: str) -> Any:
    """None if there is no such part."""
    _load_installed()
    return _registered.get((role, name))


def required(role: Role, name: str) -> Any:
    if part := registered(role, name):
        return part
    raise SanetError(f"no plugin has registered the {role} {name}; {remedy('its plugin')}")


def origin(role: Role, name: str) -> str:
    """The module that registered a part, if one did."""
    return part.__module__ if (part := registered(role, name)) else ""


def remedy(plugin: str) -> str:
    return f"install or import {plugin}; or give its file with --plugin"


@cache
def _load_installed() -> None:
    """All of them, whichever is asked for."""
    for point in entry_points(group=GROUP):
        _imported(f"the plugin {point.name}", point.load)


def _imported(name: object, load: Callable[[], Any]) -> Any:
    try:
        return load()
    except Exception as error:
        lines = [at.lineno for at in extract_tb(error.__traceback__) if at.name == "<module>"]
        place = f", line {lines[0]}" if lines else ""
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise SanetError(f"{name}{place}: {cause}; correct it") from error
