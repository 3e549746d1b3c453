"""From a recipe's file, and changes to it, to a recipe whose keys are all checked."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sanet.errors import SanetError, blame_file, join_names
from sanet.io.text import read_text
from sanet.models.files import find_model, read_card
from sanet.nn.config import NetworkConfig, find_config_type
from sanet.nn.registry import GIVE_PLUGIN, list_parts, require_part
from sanet.progress import log
from sanet.training.recipe import Recipe, flatten
from sanet.training.task import Task
from sanet.training.tasks import TASKS, choose_task

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}
Table = TypeVar("Table", bound=BaseModel)


def load_recipe(name: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """Read a recipe, and check its keys.

    Parameters
    ----------
    name : str or Path
        "finetune", "default", "large", "paper", "tiny", or a TOML file.
    overrides : iterable of str
        Changes, such as "optimiser.learning_rate=1e-4".

    Returns
    -------
    Recipe

    Raises
    ------
    SanetError
        If a key is unknown, is of no use to this network's training, or has a wrong value.

    Examples
    --------
    >>> sanet.load_recipe("tiny", ["epochs=3"]).epochs
    3
    """
    path = BUILT_IN.get(str(name), Path(name))
    if not path.is_file():
        built_in = join_names(list(BUILT_IN))
        raise SanetError(f"{name}: no such recipe", f"give a TOML file or {built_in}")
    with blame_file(
        path, "a recipe is TOML, in which a path with backslashes needs 'these quotes'"
    ):
        settings = flatten(tomllib.loads(read_text(path)))
    changes = dict(map(parse_override, overrides))
    if start := (settings | changes).get("start_from"):
        settings = _take_architecture(settings, str(start))
    if changes.get("start_from"):
        # The file was written for another model, as finetune is for the default one.
        unused = [key for key in find_unused(settings | changes, name) if key not in changes]
        settings = {key: value for key, value in settings.items() if key not in unused}
        if unused:
            log.info("Left out, as %s has no use for it: %s", start, join_names(unused))
    return make_recipe(settings | changes, name)


def parse_override(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise SanetError(f"--set {override}: write key=value")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def change_recipe(recipe: Recipe, changes: Mapping[str, Any]) -> Recipe:
    return make_recipe({**recipe.as_settings(), **changes}, "recipe")


def make_recipe(settings: Mapping[str, Any], name: object) -> Recipe:
    """From values by their dotted keys. `name` says in errors where they came from."""
    model = _make_model(settings, name)
    task = choose_task(model)
    if unused := find_unused(settings, name):
        cause = f"{name}: a {model.kind} network's training has no use for {join_names(unused)}"
        raise SanetError(cause, "take it out of the recipe")
    own = _list_defaults([task], model)
    _require_known(settings, _list_defaults(TASKS, model), name)
    require_part("loss", str(settings.get("loss", own["loss"])))
    tables: dict[str, Any] = {}
    for key, value in settings.items():
        table, _, leaf = key.rpartition(".")
        if key in own:
            (tables.setdefault(table, {}) if table else tables)[leaf] = value
    return _validate(task.recipe_type, tables | {"model": model}, f"{name}: ")


def find_unused(settings: Mapping[str, Any], name: object) -> list[str]:
    """The keys that ask for what only another task does. At its default, a key asks for nothing."""
    model = _make_model(settings, name)
    own, every = _list_defaults([choose_task(model)], model), _list_defaults(TASKS, model)
    return [
        key for key, value in settings.items() if key not in own and every.get(key, value) != value
    ]


def _take_architecture(settings: dict[str, Any], start: str) -> dict[str, Any]:
    """A model brings its architecture, but a head may move to another frozen backbone and size."""
    card = read_card(find_model(start, ".safetensors"))
    may_move = card.frozen_backbone and settings.get("model.kind") == card.architecture.kind
    kept = {"model.backbone", "model.input_size"} if may_move else set()
    own = {key: v for key, v in settings.items() if key in kept or not key.startswith("model.")}
    return flatten({"model": card.architecture.model_dump()}) | own


def _make_model(settings: Mapping[str, Any], name: object) -> NetworkConfig:
    given = {
        key.removeprefix("model."): v for key, v in settings.items() if key.startswith("model.")
    }
    kind = str(given.get("kind", "paper"))
    if kind not in list_parts("network"):
        cause = f"{name}: model.kind: no plugin has registered {kind}"
        raise SanetError(cause, f"choose {' or '.join(list_parts('network'))}", GIVE_PLUGIN)
    config_type = find_config_type(kind)
    defaults = config_type.list_defaults(kind, given)
    _require_known(flatten({"model": given}), flatten({"model": defaults}), name)
    # Defaults are stated, so that a card rebuilds its network even if a plugin changes them.
    stated = {key: value for key, value in defaults.items() if value is not None} | given
    return _validate(config_type, stated, f"{name}: model.")


def _list_defaults(tasks: Iterable[type[Task]], model: NetworkConfig) -> dict[str, Any]:
    """All keys of these tasks' recipes."""
    defaults = flatten({"model": model.model_dump(mode="json")})
    for task in tasks:
        recipe = task.recipe_type.model_construct(epochs=1, model=model)
        defaults |= flatten(recipe.model_dump(mode="json", exclude={"model"}))
    return defaults


def _require_known(keys: Iterable[str], known: Mapping[str, Any], name: object) -> None:
    for key in keys:
        if key not in known:
            nearest = max(known, key=lambda candidate: _compare_keys(key, candidate))
            raise SanetError(f"{name}: unknown key {key}", f"the nearest is {nearest}")


def _compare_keys(one: str, other: str) -> float:
    """A key may be misspelt, or lie in the wrong table."""
    whole = difflib.SequenceMatcher(None, one, other)
    last_parts = difflib.SequenceMatcher(None, one.rpartition(".")[2], other.rpartition(".")[2])
    return max(whole.ratio(), last_parts.ratio())


def _validate(table: type[Table], values: Mapping[str, Any], prefix: str) -> Table:
    try:
        return table.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        place = prefix + ".".join(map(str, fault["loc"]))
        cause, value = fault["msg"].removeprefix("Value error, "), fault["input"]
        given = "" if isinstance(value, dict) else f", not {value!r}"
        raise SanetError(f"{place.rstrip('.')}: {cause}{given}", "correct it") from None
