"""The default recipe's variations, cache, stages and optimiser, at a small size."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from scenes import save, scene, texture

import sanet
from sanet.models.preprocess import normalise
from sanet.nn.compact.evidence import DepthVotes
from sanet.nn.compact.sharpness import match_focus
from sanet.nn.loss import regret_loss
from sanet.simulation.staging import stage_scene
from sanet.training.compact.cache import Cached, fill_features, fill_sweeps
from sanet.training.compact.corruption import Tokens, corrupt_features
from sanet.training.compact.encoder import Encoder
from sanet.training.compact.plan import MAKERS, plan_variations
from sanet.training.compact.recipe import CompactData
from sanet.training.loading import change_recipe
from sanet.training.machine import Machine
from sanet.training.optimiser import build_optimiser
from sanet.training.recipe import Optimiser

SMALL = [
    "model.input_size=128",
    "model.blocks=[0]",
    "epochs=3",
    "precision=32-true",
    "batch_size=4",
]
EVERY_KIND = CompactData(mirrored=True, **dict.fromkeys(MAKERS, 0.5))


@pytest.fixture(scope="module")
def recipe():
    return sanet.load_recipe("default", SMALL)


@pytest.fixture(scope="module")
def backbone(recipe):
    return recipe.model.build().backbone


@pytest.fixture(scope="module")
def entries(dataset):
    return sanet.open_dataset(dataset).entries


@pytest.fixture(scope="module")
def variations(recipe, entries, tmp_path_factory):
    """The cached variations of each kind."""
    folder = tmp_path_factory.mktemp("cache")
    encoder = Encoder(recipe.model, recipe, Machine("cpu"))
    cache = [Cached(folder, each, encoder) for each in plan_variations(entries, EVERY_KIND)]
    fill_features(cache, encoder)
    fill_sweeps(cache)
    kinds = {}
    for each in cache:
        kinds.setdefault(each.planned.kind, []).append(each)
    return kinds


def agreement(mask, sharpness):
    """The correlation between a mask and what comes into focus with it."""
    mask = torch.tensor(mask[2::4, 2::4] / 255)[None, None]
    subject, rest = match_focus(torch.tensor(sharpness)[None], mask)[0]
    return np.corrcoef((subject - rest).flatten(), mask.flatten())[0, 1]


def test_cached_tokens_are_the_backbones(variations, backbone):
    cached = variations["original"][0]
    image = np.asarray(cached.planned.make_variation(128, None).image)
    exact = backbone(torch.tensor(normalise(image))[None])[0].permute(1, 2, 0).numpy()
    assert np.abs(np.multiply(*cached.read_tokens()) - exact).mean() < 0.01 * exact.std()
    assert np.abs(cached.read_picture("image") - image.astype(int)).mean() < 2


def test_cache_is_named_by_each_scene_and_all_that_changes_its_features(recipe, entries, tmp_path):
    def names(entries, changes):
        changed = change_recipe(recipe, changes)
        encoder = Encoder(changed.model, changed, Machine("cpu"))
        cache = [
            Cached(tmp_path, each, encoder) for each in plan_variations(entries, CompactData())
        ]
        return {path for each in cache for path in (each.features, each.sweep)}

    usual = names(entries, {})
    assert names(entries[3:6], {}) < usual == names(entries, {"epochs": 9, "model.width": 16})
    others = {
        "model.blocks": [1],
        "model.input_size": 64,
        "model.backbone": "dinov2-base",
        "data.int8": True,
        "precision": "bf16-mixed",
    }
    for key, value in others.items():
        assert usual.isdisjoint(names(entries, {key: value})), key


def test_cache_is_filled_once_by_several_fillers(recipe, entries, tmp_path):
    encoder = Encoder(recipe.model, recipe, Machine("cpu"))
    encoder.encode = Mock(wraps=encoder.encode)
    cache = [Cached(tmp_path, each, encoder) for each in plan_variations(entries, CompactData())]
    with ThreadPoolExecutor(3) as fillers:
        list(fillers.map(lambda _: fill_features(cache, encoder), range(3)))
    assert encoder.encode.call_count == len(entries)


@pytest.mark.parametrize(("device", "most"), [("cpu", 3), ("mps", 1)])
def test_threads_take_turns_on_apple_silicon(recipe, monkeypatch, device, most):
    """The device is staged: tensors stay where they are, and the backbone counts its callers."""
    callers, counts, all_here = set(), [], threading.Barrier(3)

    class Backbone(torch.nn.Module):
        def forward(self, image):
            callers.add(threading.get_ident())
            with suppress(threading.BrokenBarrierError):
                all_here.wait(10 if device == "cpu" else 0.2)
            counts.append(len(callers))
            callers.remove(threading.get_ident())
            return image

    monkeypatch.setattr(torch.Tensor, "to", lambda tensor, *_: tensor)
    encoder = Encoder(Mock(build_backbone=Backbone), recipe, Machine("cpu"))
    encoder.device = torch.device(device)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(encoder.encode, np.zeros((3, 3, 8, 8), np.float32)))
    assert max(counts) == most


def test_mirrored_variation_mirrors_its_mask_and_captured_stack(variations):
    def offset(cached):
        return np.nonzero(cached.read_picture("mask") > 127)[1].mean() - 63.5

    for original, mirrored in zip(variations["original"], variations["mirrored"], strict=True):
        assert offset(original) * offset(mirrored) < 0
        if abs(offset(original)) > 4:
            own, other = (
                agreement(mirrored.read_picture("mask"), e.read_sharpness())
                for e in (mirrored, original)
            )
            assert own > other + 0.05


def test_variations_show_what_they_are_for(variations):
    def shares(kind, name="mask"):
        return np.array([(each.read_picture(name) > 127).mean() for each in variations[kind]])

    assert shares("close_up").min() > 0.35 > shares("original").max()
    assert np.median(shares("patterned")) == 0
    assert shares("leafy").min() > 0
    for cached in variations["held_up"]:
        behind = (cached.read_picture("mask") > 127) & (cached.read_picture("near") < 128)
        assert cached.read_picture("near").any()
        assert behind.any(), "the scene keeps its own subject"


def test_a_stack_settles_a_faded_subject_only_if_that_stands_apart(variations):
    tokens = Tokens(*variations["original"][0].read_tokens(), np.zeros((8, 8), bool))
    mask = np.zeros((128, 128), np.uint8)
    mask[32:96, 16:80] = 255
    subject, wall = mask[::16, ::16] > 0, np.linspace(-1, 1, 12)[:, None, None] * np.ones((32, 32))

    def spoilt_and_settled(sharpness):
        randoms = map(np.random.default_rng, range(30))
        results = [corrupt_features(tokens, mask, sharpness, random) for random in randoms]
        places = [(each.levels != tokens.levels).any(axis=2) & ~each.unsettled for each in results]
        return np.any(places, axis=0)

    assert not spoilt_and_settled(wall).any()
    assert not spoilt_and_settled(0 * wall).any()
    assert np.array_equal(spoilt_and_settled(np.where(mask[::4, ::4], -wall, wall)), subject)


def test_parts_of_a_subject_stand_at_depths_of_their_own():
    mask = np.zeros((64, 64), np.float32)
    mask[10:50, 5:25] = mask[20:40, 40:60] = 1
    gaps, spans = [], []
    for seed in range(60):
        disparity = stage_scene(mask, np.random.default_rng(seed), decoy_chance=0)[-1].disparity
        gaps.append(disparity[10:50, 5:25].mean() - disparity[20:40, 40:60].mean())
        spans.append(np.ptp(disparity[10:50, 5:25]))
    assert min(gaps) < -0.4 < 0.4 < max(gaps)
    assert np.mean(np.array(spans) > 2 / 12) > 0.25


def test_evidence_ignores_the_sweeps_direction_and_is_silent_without_one():
    torch.manual_seed(0)
    sharpness, logits = torch.randn(1, 12, 16, 16), torch.randn(1, 1, 16, 16)
    forward, backward = (DepthVotes(each).weigh(logits) for each in (sharpness, sharpness.flip(1)))
    torch.testing.assert_close(forward, backward, atol=1e-4, rtol=0)
    assert DepthVotes(0 * sharpness).weigh(logits).abs().max() < 1e-3


def test_regret_counts_only_true_subject_that_is_lost():
    def halves(left, right):
        return torch.tensor([left, right]).float().repeat_interleave(500).view(1, 1, 1, -1)

    assert regret_loss(halves(20, -20), halves(20, 20), halves(1, 1)) == pytest.approx(
        0.5, abs=0.01
    )
    assert regret_loss(halves(20, -20), halves(20, 20), halves(1, 0)) == 0
    assert regret_loss(halves(20, 20), halves(20, -20), halves(1, 1)) == 0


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


def test_stages_with_measured_depth_resume_to_the_same_weights(
    recipe, dataset, tmp_path, one_epoch
):
    shutil.copytree(dataset, tmp_path / "labelled", ignore=shutil.ignore_patterns("stacks"))
    for seed in range(3):
        save(tmp_path / f"measured/images/{seed}.png", texture(seed))
        save(tmp_path / f"measured/depths/{seed}.png", 3000 - 8 * np.uint16(scene(seed)[1]))
    datasets = [sanet.open_dataset(tmp_path / name) for name in ("labelled", "measured")]
    unbroken, drafts = sanet.train(recipe, datasets, tmp_path / "unbroken"), []
    for _ in range(2):
        with one_epoch(), pytest.raises(sanet.SanetError, match="stopped"):
            sanet.train(recipe, datasets, tmp_path / "stopped")
        drafts.append(torch.load(tmp_path / "stopped/checkpoint.pt")["network"])
    resumed = sanet.train(recipe, datasets, tmp_path / "stopped")
    last = [torch.load(path.with_name("checkpoint.pt"))["network"] for path in (resumed, unbroken)]
    torch.testing.assert_close(*last, atol=0, rtol=0)

    def changes(key):
        first, second, third = (each[f"head.{key}.0.weight"] for each in (*drafts, last[0]))
        return not first.equal(second), not second.equal(third)

    assert (changes("draft"), changes("amendment")) == ((True, False), (False, True))
    assert "measured (3 more scenes, model-labelled)" in sanet.load(resumed).card.training_data
