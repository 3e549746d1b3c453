"""The default recipe's views and optimiser, at a small size."""

import numpy as np
import pytest
import torch

import sanet
from sanet.inference.preprocess import normalised
from sanet.nn import storage
from sanet.nn.focus import focus_match
from sanet.training.cache import ViewCache
from sanet.training.optimiser import build_optimiser
from sanet.training.recipe import Optimiser

SMALL = ["model.input_size=128", "model.blocks=[0]", "epochs=2", "precision=32-true"]


@pytest.fixture(scope="module")
def recipe():
    return sanet.load_recipe("default", SMALL)


@pytest.fixture(scope="module")
def backbone(recipe):
    return storage.build_network(recipe.model).backbone


@pytest.fixture(scope="module")
def views(recipe, backbone, dataset, tmp_path_factory):
    """The cached views of each kind."""
    entries = sanet.open_dataset(dataset).entries
    cache = ViewCache(tmp_path_factory.mktemp("cache"), entries, recipe.model, recipe.data)
    cache.fill(backbone, torch.device("cpu"), workers=0, half=False)
    kinds = {}
    for index, (kind, _) in enumerate(cache.views):
        kinds.setdefault(kind, []).append(cache.load(index))
    return kinds


def agreement(view, sweep):
    """The correlation between a view's mask and what comes into focus with it."""
    mask = torch.tensor(view.mask[2::4, 2::4] / 255)[None, None]
    subject, rest = focus_match(torch.tensor(view.sharpness[sweep])[None], mask)[0]
    return np.corrcoef((subject - rest).flatten(), mask.flatten())[0, 1]


def test_cached_tokens_are_the_backbones(views, backbone):
    for view, *_ in views.values():
        exact = backbone(torch.tensor(normalised(view.image))[None])[0].permute(1, 2, 0).numpy()
        assert np.abs(view.tokens - exact).mean() < 0.01 * exact.std()


def test_mirrored_view_mirrors_its_mask_and_captured_stack(views):
    def offset(view):
        return np.nonzero(view.mask > 127)[1].mean() - 63.5

    for original, mirrored in zip(views["original"], views["mirrored"], strict=True):
        assert offset(original) * offset(mirrored) < 0
        if abs(offset(original)) > 4:
            unmirrored = mirrored._replace(sharpness=original.sharpness)
            assert agreement(mirrored, 0) > agreement(unmirrored, 0) + 0.05


def test_second_sweep_misleads_unless_the_view_is_held_up(views):
    assert all(agreement(view, 1) < agreement(view, 0) for view in views["original"])
    assert all(agreement(view, sweep) > 0.7 for view in views["held up"] for sweep in (0, 1))


def test_muon_moves_as_far_in_weak_directions_as_in_strong_ones():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(8, 16, 3)
    before = [parameter.detach().clone() for parameter in layer.parameters()]
    optimiser = build_optimiser(layer.parameters(), Optimiser(method="muon"), half=False)
    gradient = torch.randn(16, 72) * torch.logspace(0, -1.5, 16)[:, None]
    layer.weight.grad, layer.bias.grad = gradient.view_as(layer.weight), torch.ones(16)
    optimiser.step()
    weight_move = (before[0] - layer.weight).flatten(1)
    assert torch.linalg.cond(gradient) > 20
    assert torch.linalg.cond(weight_move) < 2
    assert (weight_move * gradient).sum(dim=1).min() > 0
    torch.testing.assert_close(before[1] - layer.bias, torch.full((16,), 1e-3))


def test_stopped_run_ends_with_the_same_weights(recipe, dataset, tmp_path, one_epoch):
    datasets = [sanet.open_dataset(dataset)]
    unbroken = sanet.train(recipe, datasets, tmp_path / "unbroken")
    with one_epoch(), pytest.raises(sanet.SanetError, match="stopped"):
        sanet.train(recipe, datasets, tmp_path / "stopped")
    resumed = sanet.train(recipe, datasets, tmp_path / "stopped")
    last = [torch.load(path.with_name("checkpoint.pt"))["network"] for path in (resumed, unbroken)]
    torch.testing.assert_close(*last, atol=0, rtol=0)
