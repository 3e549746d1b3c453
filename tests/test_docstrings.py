"""Every public name is documented, its example runs, and its types can be imported."""

import doctest
import inspect
import re
import shutil
import typing
from functools import cached_property

import pytest
import torch
from scenes import save, save_slices, scene, write_dataset

import sanet
from sanet.nn.paper.convert import _to_authors_key

NAMES = {name: getattr(sanet, name) for name in dir(sanet) if name[0] != "_"}
NAMES |= {f"nn.{name}": getattr(sanet.nn, name) for name in sanet.nn.__all__}
PUBLIC = {name: value for name, value in NAMES.items() if callable(value)}
MADE_BY_SANET = sanet.Model, sanet.Session, sanet.Prediction
PLUGIN = """
import torch

import sanet


@sanet.nn.register("small")
class Small(torch.nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.encode, self.decide = torch.nn.Conv2d(3, width, 1), torch.nn.Conv2d(width, 1, 1)

    def forward(self, image, stack):
        return self.decide(self.encode(image + stack.mean(dim=2)))
"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("examples")
    image, _, slices = scene(1, 96, 128)
    save_slices(folder / "sweep", slices)
    for row in range(3):
        for column in range(3):
            save(folder / f"views/view_{row}_{column}.png", image)
    write_dataset(folder / "shapes", 4)
    write_dataset(folder / "unseen", 1, first=50)
    shutil.copytree(folder / "shapes/masks", folder / "maps/Theirs/shapes")
    (folder / "my_networks.py").write_text(PLUGIN)
    (folder / "mine.toml").write_text('epochs = 1\n[model]\nkind = "small"\ninput_size = 32')
    sanet.load_plugin(folder / "my_networks.py")
    config = sanet.load_recipe(folder / "mine.toml").model
    sanet.nn.save_network(config.build(), config.make_card("mine"), folder / "mine.safetensors")
    return folder


def list_methods(public):
    """A class's own public methods and properties, as functions."""
    for name, member in vars(public).items() if inspect.isclass(public) else ():
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, cached_property):
            member = member.func
        function = getattr(member, "__func__", member)
        is_method = inspect.isfunction(function) and function.__name__ == name
        if name[0] != "_" and is_method and "sanet" in function.__module__:
            yield name, function


def list_types(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("sanet"):
        yield annotation
    for inner in annotation if isinstance(annotation, list) else typing.get_args(annotation):
        yield from list_types(inner)


@pytest.mark.parametrize("name", PUBLIC)
def test_examples_run(name, files, monkeypatch):
    monkeypatch.chdir(files)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: None)  # as if Ctrl-C came at once
    if name == "convert":
        tensors = sanet.nn.SANet().state_dict()
        torch.save({_to_authors_key(key): each for key, each in tensors.items()}, "SANet_final.pth")
    names = {"sanet": sanet, "torch": torch, "__name__": "__main__"}
    examples = doctest.DocTestFinder().find(PUBLIC[name], globs=names)
    assert examples[0].examples
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS), []
    for example in examples:
        runner.run(example, out=report.append)
    assert not runner.failures, "".join(report)


@pytest.mark.parametrize("name", PUBLIC)
def test_parameters_and_methods_are_described(name):
    public = PUBLIC[name]
    documented = [public] if inspect.isfunction(public) or "Parameters" in public.__doc__ else []
    for method, function in list_methods(public):
        assert inspect.getdoc(getattr(public, method, function)), method
        if "Parameters" in (function.__doc__ or ""):
            documented.append(function)
    for each in documented:
        listed = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", inspect.getdoc(each), re.MULTILINE)
        parameters = set(inspect.signature(each).parameters) - {"self"}
        parameters -= {"remedies"} if "*remedies" in each.__doc__ else set()
        assert parameters <= set(", ".join(listed).split(", ")), each


@pytest.mark.parametrize("name", PUBLIC)
def test_types_in_signatures_can_be_imported(name):
    public = PUBLIC[name]
    functions = [function for _, function in list_methods(public)]
    if public not in MADE_BY_SANET:
        functions.append(public.__init__ if inspect.isclass(public) else public)
    for function in functions:
        for annotation in typing.get_type_hints(function).values():
            assert set(list_types(annotation)) <= set(PUBLIC.values()), function
