"""What a worse model would fail. The photographs are real; the staged stacks are not sanet's."""

from itertools import islice

import numpy as np

import sanet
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
    assert stacked.mean() > max(0.88, alone.mean())


def test_real_fusion_is_clean_even_with_a_drifting_tint(shared):
    capture = sanet.open_capture(shared / "data/stacks/amber-flies")
    slices = [capture.align_slice(index).values for index in capture.usable]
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
    monkeypatch.setattr("sanet.inference.zoom.SMALL", 0)
    assert twice > mean_s()
