"""What a worse model would fail. The photographs are real; the staged stacks are not sanet's."""

from itertools import islice

import numpy as np
import pytest

import sanet
from benchmarks import staged, walls
from benchmarks.flaws import flaws
from benchmarks.stack_worth import scores, trials
from sanet.io.masks import read_soft_mask


def s_alone_and_with_stack(model, folder, case, count):
    pairs = []
    for entry in sanet.open_dataset(folder):
        mask = read_soft_mask(entry.mask)
        for _, *scene, stack in trials([case], entry.scene().image.read(), mask, mask, 0):
            pairs.append(
                [scores(model, *scene, each)[0] for each in ([], stack)[: 1 + bool(stack)]]
            )
        if len(pairs) == count:
            return np.transpose(pairs)
    raise AssertionError("too few scenes")


def test_photographs_alone(model, shared):
    (alone,) = s_alone_and_with_stack(model, shared / "data/ecssd", "alone", 24)
    assert alone.mean() > 0.94


def test_stack_helps_a_subject_at_two_depths(model, shared):
    alone, stacked = s_alone_and_with_stack(model, shared / "data/duts-te", "two-depths", 12)
    assert stacked.mean() > alone.mean() + 0.003
    assert (alone - stacked).max() < 0.05


def test_close_ups_are_subjects(model, shared):
    alone, stacked = s_alone_and_with_stack(model, shared / "data/ecssd", "close-ups", 5)
    assert stacked.mean() > max(0.83, alone.mean())


@pytest.mark.parametrize("name", ["GT13", "GT21", "GT27"])
def test_plants_and_strands_are_found(model, shared, name):
    image = sanet.open_capture(shared / f"data/mattes/images/{name}.png").shown
    alpha = read_soft_mask(shared / f"data/mattes/alphas/{name}.png") / np.float32(255)
    for stack in (None, staged.from_matte(np.float32(image), alpha)):
        found = model.predict(image=image, stack=stack).saliency > 0.5
        assert (found & (alpha > 0.5)).sum() / (found | (alpha > 0.5)).sum() > 0.7


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("cave-sundial", [(0.72, 0.55)], [(0.1, 0.85), (0.9, 0.93)]),
        ("cave-mug", [(0.82, 0.75)], [(0.45, 0.97)]),
        ("cave-watch", [(0.25, 0.75), (0.7, 0.9)], [(0.5, 0.3)]),
        ("illum-flowers.gif", [(0.38, 0.36), (0.63, 0.64)], [(0.2, 0.8)]),
    ],
)
def test_nearness_does_not_decide_a_real_capture(model, shared, name, inside, outside):
    saliency = model.predict(shared / "data/stacks" / name).saliency
    height, width = saliency.shape
    found = [saliency[int(y * height), int(x * width)] > 0.5 for x, y in inside + outside]
    assert found == [True] * len(inside) + [False] * len(outside)


@pytest.mark.parametrize("kind", walls.KINDS)
def test_walls_and_fences_give_a_black_map(model, kind):
    for seed in range(2):
        prediction = model.predict(image=walls.wall(kind, seed))
        assert (prediction.status, prediction.mask().max()) == ("no subject", 0)


def test_real_fusion_is_clean_even_with_a_drifting_tint(shared):
    capture = sanet.open_capture(shared / "data/stacks/amber-flies")
    slices = [capture.aligned(index).values for index in capture.usable]
    drift = 1 + np.linspace(-0.02, 0.02, len(slices))[:, None] * [1, 0, -1]
    tinted = [
        np.uint8((each * tint).round().clip(0, 255))
        for each, tint in zip(slices, drift, strict=True)
    ]
    for image in (capture.image, sanet.open_capture(stack=tinted, align=False).image):
        found = flaws(slices, image)
        assert found.mottle < 1
        assert found.lost < 0.041
        assert found.invented < 0.0002


def test_second_pass_draws_a_small_subject_better(model, shared, monkeypatch):
    def mean_s():
        return np.mean([scores(model, *pair, [])[0] for pair in pairs])

    entries = sanet.open_dataset(shared / "data/duts-te")
    masks = ((entry, read_soft_mask(entry.mask)) for entry in entries)
    small = islice(((entry, mask) for entry, mask in masks if mask.mean() < 8), 10)
    pairs = [(entry.scene().image.read(), mask) for entry, mask in small]
    twice = mean_s()
    monkeypatch.setattr("sanet.inference.closer.SMALL", 0)
    assert twice > mean_s()
