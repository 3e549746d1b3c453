"""Networks, backbones and losses by name: ours and users' alike. No name ever causes an import."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from traceback import extract_tb
from typing import Any, Literal, TypeVar, get_args

from sanet.errors import Remedy, SanetError

ENTRY_POINTS = "sanet.plugins"
GIVE_PLUGIN = Remedy("give its file with", "--plugin")
Role = Literal["network", "backbone", "loss"]
Part = TypeVar("Part", bound=Callable[..., Any])

_parts: dict[Role, dict[str, Any]] = {role: {} for role in get_args(Role)}


def register(name: str, role: Role = "network") -> Callable[[Part], Part]:
    """Make a class or a function known to recipes.

    Parameters
    ----------
    name : str
        What a recipe gives as `model.kind`, `model.backbone` or `loss`.
    role : "network", "backbone" or "loss"
        docs/own-network.md says what each must take and give.

    Returns
    -------
    callable
        A decorator, which leaves what it decorates as it is.

    Raises
    ------
    SanetError
        If another module has taken the name.

    Examples
    --------
    >>> @sanet.nn.register("absolute", "loss")
    ... def absolute_loss(outputs, mask):
    ...     return (outputs[0].sigmoid() - mask).abs().mean()
    >>> sanet.load_recipe("paper", ["loss=absolute"]).loss
    'absolute'
    """
    if role not in _parts or not isinstance(name, str):
        raise SanetError('write @register("name"), with role="backbone" or "loss" for those')

    def note(part: Part) -> Part:
        earlier = _parts[role].get(name, part)
        if earlier.__module__ != part.__module__:
            raise SanetError(f"there is a {role} called {name} already", "choose another name")
        _parts[role][name] = part
        return part

    return note


def load_plugin(path: str | Path) -> None:
    """Run a Python file that registers networks, backbones or losses.

    Parameters
    ----------
    path : str or Path
        It becomes a module that the processes of a training run can import too.

    Raises
    ------
    SanetError
        If the file fails, or has the name of another module.

    Examples
    --------
    >>> sanet.load_plugin("my_networks.py")
    >>> sanet.load_recipe("mine.toml").model.kind
    'small'
    """
    path = Path(path)
    if not path.is_file():
        raise SanetError(f"{path}: no such file", "check the path")
    if path.suffix != ".py" or "." in path.stem:
        raise SanetError(f"{path}: is no Python module", "give a file such as mine.py")
    sys.path.append(str(path.resolve().parent))
    with _blame_plugin(path):
        module = import_module(path.stem)
    if Path(getattr(module, "__file__", None) or "").resolve() != path.resolve():
        raise SanetError(f"{path}: has the name of another module", "rename it")


def list_parts(role: Role) -> dict[str, Any]:
    """All that are registered in this role, by name."""
    _load_installed()
    return _parts[role]


def require_part(role: Role, name: str) -> Any:
    if name not in list_parts(role):
        raise SanetError(
            f"no plugin has registered the {role} {name}",
            "install or import its plugin",
            GIVE_PLUGIN,
        )
    return _parts[role][name]


@cache
def _load_installed() -> None:
    for point in entry_points(group=ENTRY_POINTS):
        with _blame_plugin(f"the plugin {point.name}"):
            point.load()


@contextmanager
def _blame_plugin(name: object) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        lines = [at.lineno for at in extract_tb(error.__traceback__) if at.name == "<module>"]
        place = f", line {lines[0]}" if lines else ""
        cause = f"{type(error).__name__}: {error}".partition("\n")[0]
        raise SanetError(f"{name}{place}: {cause}", "correct it") from error
