"""Recipes: everything that decides what a run learns, in one TOML file."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from inspect import signature
from pathlib import Path
from typing import Annotated, Any, Literal

import tomli_w
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
)

from sanet.errors import SanetError, listing, unreadable
from sanet.io.text import read_text
from sanet.models import plugins
from sanet.models.families import FAMILIES, AnyFamily, Compact, InputSize, Own, Paper, tag_of
from sanet.models.files import find_model, read_card
from sanet.models.settings import Settings

BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "recipes").glob("*.toml"))}

Precision = Literal["32-true", "bf16-mixed", "16-mixed"]


class Data(Settings):
    validation: Annotated[float, Field(ge=0, lt=1)] = 0.05
    least_validation: PositiveInt = 1
    draw: dict[str, PositiveInt] = Field(default_factory=dict)
    limit: NonNegativeInt = 0
    share: Annotated[float, Field(gt=0, le=1)] = 1
    int8: bool = False
    training_size: InputSize = 2048
    augment: bool = True
    simulate: bool = False
    swept: Annotated[float, Field(gt=0, le=1)] = 1
    mirrored: bool = False
    reframed: NonNegativeFloat = 0
    close_up: NonNegativeFloat = 0
    held_up: NonNegativeFloat = 0
    leafy: NonNegativeFloat = 0
    patterned: NonNegativeFloat = 0


class Optimiser(Settings):
    method: Literal["adamw", "muon"] = "adamw"
    learning_rate: PositiveFloat = 1e-5
    weight_decay: NonNegativeFloat = 0
    clip_value: NonNegativeFloat = 0.5
    schedule: Literal["steps", "plateau", "one-cycle"] = "steps"
    step_epochs: PositiveInt = 70
    patience: PositiveInt = 3


class Recipe(Settings):
    """The keys are described in docs/training.md."""

    epochs: PositiveInt
    photograph_share: Annotated[float, Field(ge=0, lt=1)] = 0
    batch_size: PositiveInt = 2
    accumulate: PositiveInt = 1
    precision: Literal[Precision, "auto"] = "32-true"
    seed: NonNegativeInt = 0
    pretrained: bool = True
    start_from: str = ""
    frozen_norm: bool = False
    loss: str = "hybrid"
    model: AnyFamily = Paper()
    data: Data = Data()
    optimiser: Optimiser = Optimiser()

    def as_toml(self) -> str:
        return tomli_w.dumps(self.model_dump(mode="json"))

    def settings(self) -> dict[str, Any]:
        """Every value by its dotted key."""
        return _flat(self.model_dump(mode="json"))

    def at_training_size(self) -> "Recipe":
        """A compact network's head fits any size, and learns sooner at a small one."""
        side = min(self.model.input_size, self.data.training_size)
        return self.with_settings({"model.input_size": side})

    def with_settings(self, settings: Mapping[str, Any]) -> "Recipe":
        return recipe_of(self.settings() | dict(settings), "recipe")


def load_recipe(name: str | Path, overrides: Iterable[str] = ()) -> Recipe:
    """A built-in recipe or a TOML file, with overrides such as "optimiser.learning_rate=1e-4"."""
    path = BUILT_IN.get(str(name), Path(name))
    if not path.is_file():
        raise SanetError(f"{name}: no such recipe; give a TOML file or {listing(list(BUILT_IN))}")
    with unreadable(
        path, "a recipe is TOML, in which a path with backslashes needs 'these quotes'"
    ):
        settings = _flat(tomllib.loads(read_text(path)))
    changes = dict(map(parsed_override, overrides))
    if start := (settings | changes).get("start_from"):
        # A model brings its architecture, but a head may move to another frozen backbone and size.
        architecture = read_card(find_model(str(start), ".safetensors")).architecture
        frozen = settings.get("model.kind") == architecture.kind and architecture.frozen_backbone
        own = {"model.backbone", "model.input_size"} if frozen else set()
        settings = _flat({"model": architecture.model_dump(mode="json")}) | {
            key: value
            for key, value in settings.items()
            if key in own or not key.startswith("model.")
        }
    return recipe_of(settings | changes, name)


def parsed_override(override: str) -> tuple[str, Any]:
    key, equals, text = (part.strip() for part in override.partition("="))
    if not equals:
        raise SanetError(f"--set {override}: write key=value")
    try:
        return key, tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return key, text


def recipe_of(settings: dict[str, Any], name: object) -> Recipe:
    """From values by their dotted keys. `name` says in errors where they came from."""
    settings = {"model.kind": "paper"} | settings
    model = _usual_model(settings, name)
    known = Recipe(epochs=1, model=model).settings()
    if isinstance(model, Own):
        # A card must rebuild its network even if the class's defaults change.
        settings = {
            k: v for k, v in known.items() if k.startswith("model.") and v is not None
        } | settings
    if settings.get("loss", "hybrid") != "hybrid":
        plugins.required("loss", str(settings["loss"]))
    nested: dict[str, Any] = {}
    for key, value in settings.items():
        if key not in known:
            raise SanetError(f"{name}: unknown key {key}; the nearest is {_nearest(key, known)}")
        table, _, leaf = key.rpartition(".")
        (nested.setdefault(table, {}) if table else nested)[leaf] = value
    try:
        return Recipe.model_validate(nested)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"] if part != tag_of(model))
        cause, value = fault["msg"].removeprefix("Value error, "), fault["input"]
        given = "" if isinstance(value, dict) else f", not {value!r}"
        raise SanetError(f"{name}: {key}: {cause}{given}; correct it") from None


def _usual_model(settings: dict[str, Any], name: object) -> Paper | Compact | Own:
    """Of the kind that `settings` name, with every key that it has."""
    if (kind := str(settings["model.kind"])) in FAMILIES:
        return FAMILIES[kind]()
    if not (network := plugins.registered("network", kind)):
        raise SanetError(
            f"{name}: model.kind: choose {' or '.join(FAMILIES)}, as no plugin has registered "
            f"{kind}; or give its file with --plugin"
        )
    keys: dict[str, Any] = {}
    for each in signature(network).parameters.values():
        if each.kind == each.VAR_KEYWORD:
            keys |= {key[6:]: None for key in settings if key.startswith("model.")}
        elif each.kind != each.VAR_POSITIONAL:
            keys[each.name] = each.default if isinstance(each.default, int | float | str) else None
    return Own(
        kind=kind, **{key: value for key, value in keys.items() if key not in Own.model_fields}
    )


def _nearest(key: str, known: Iterable[str]) -> str:
    def likeness(candidate: str) -> float:
        pairs = (key, candidate), (key.rpartition(".")[2], candidate.rpartition(".")[2])
        return max(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)

    return max(known, key=likeness)


def _flat(tables: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in tables.items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": inner for key, inner in value.items()}
        else:
            flat[name] = value
    return flat
