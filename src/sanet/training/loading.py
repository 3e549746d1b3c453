"""From a recipe's file, and changes to it, to a recipe whose keys are all checked."""

import difflib
import tomllib
from collections.abc import Container, Iterable, Mapping
from functools import partial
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
        "finetune", "default", "large", "matte", "paper", "tiny", or a TOML file.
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
    # A file that was written for another model, as finetune is for the default one, or by an
    # earlier release into its run, is not at fault for keys that are of no use now.
    is_a_runs = path.name == "recipe.toml" and path.with_name("run.json").exists()
    may_drop = settings.keys() - changes.keys() if is_a_runs or changes.get("start_from") else ()
    return make_recipe(settings | changes, name, may_drop)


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


def make_recipe(settings: Mapping[str, Any], name: object, may_drop: Container[str] = ()) -> Recipe:
    """From values by their dotted keys. `name` says in errors where they came from.

    A key of another task is refused, unless it has its default value or is one that we `may_drop`.
    """
    model = _make_model(settings, name)
    task = choose_task(model)
    own, every = _list_defaults([task]), _list_defaults(TASKS)
    tables: dict[str, Any] = {"model": model}
    for key, value in settings.items():
        table, _, leaf = key.rpartition(".")
        if key in own and table:
            tables.setdefault(table, {})[leaf] = value
        elif key in own:
            tables[key] = value
        elif key in every and value != every[key]:
            cause = f"{name}: training the network {model.kind} has no use for {key}"
            if key not in may_drop:
                raise SanetError(cause, "leave that key out")
            log.info("%s, so it is left out", cause)
    require_part("loss", str(settings.get("loss", own["loss"])))
    return _validate(task.recipe_type, tables, f"{name}: ")


def _take_architecture(settings: dict[str, Any], start: str) -> dict[str, Any]:
    """A model brings its architecture, but a head may move to another frozen backbone and size."""
    card = read_card(find_model(start, ".safetensors"))
    may_move = card.frozen_backbone and settings.get("model.kind") == card.architecture.kind
    kept = {"model.backbone", "model.input_size"} if may_move else set()
    own = {key: v for key, v in settings.items() if key in kept or not key.startswith("model.")}
    return flatten({"model": card.architecture.model_dump()}) | own


def _make_model(settings: Mapping[str, Any], name: object) -> NetworkConfig:
    """Only the kind of network tells which keys there are, so all are checked here."""
    given = {
        key.removeprefix("model."): v for key, v in settings.items() if key.startswith("model.")
    }
    kind = str(given.get("kind", "paper"))
    if kind not in list_parts("network"):
        kinds = join_names(list(list_parts("network")))
        cause = f"{name}: model.kind: no plugin has registered {kind}"
        raise SanetError(cause, f"choose among {kinds}", GIVE_PLUGIN)
    config_type = find_config_type(kind)
    defaults = config_type.list_defaults(kind, given)
    known = _list_defaults(TASKS) | flatten({"model": defaults})
    for key in settings:
        if key not in known:
            nearest = max(known, key=partial(_compare_keys, key))
            raise SanetError(f"{name}: unknown key {key}", f"the nearest is {nearest}")
    # Defaults are stated, so that a card rebuilds its network even if a plugin changes them.
    stated = {key: value for key, value in defaults.items() if value is not None} | given
    return _validate(config_type, stated, f"{name}: model.")


def _list_defaults(tasks: Iterable[type[Task]]) -> dict[str, Any]:
    """The keys of these tasks' recipes, apart from the network's."""
    defaults: dict[str, Any] = {}
    for task in tasks:
        defaults |= flatten(task.recipe_type.model_construct(epochs=1).model_dump(mode="json"))
    return defaults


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
