"""The learned matte, from maps whose faults are known; and its training."""

import cv2
import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import save, texture

import sanet
from benchmarks import cutouts, staged
from sanet.inference.matte.levels import Matte, list_levels
from sanet.inference.selection import Selection
from sanet.training.matte.samples import MatteSamples

FEET = (1090, 1040), (962, 1028)
"""Places on the two legs of amber-fly that the model's map loses."""
ORANGE, BLUE = np.array([220, 160, 40]), np.array([30, 60, 150])


def photograph(true):
    return np.uint8(true[..., None] * ORANGE + (1 - true[..., None]) * BLUE)


def draw_matte(image, coarse, kept=()):
    """From a map that has the outline of `coarse`, at a model's small size."""
    small = cv2.resize(coarse, (192, 192), interpolation=cv2.INTER_AREA)
    logits, capture = (
        16 * (cv2.GaussianBlur(small, (0, 0), 1) - 0.5),
        sanet.open_capture(image=image),
    )
    return Selection(capture, logits, sanet.Finishing(), kept).draw_alpha(capture.size)


def test_hair_that_the_map_blurs_is_recovered():
    true = np.zeros((1200, 1600), np.float32)
    true[:, :800] = 1
    true[np.arange(1200) % 24 < 3, 800:820] = 1
    blurred = cv2.GaussianBlur(true, (0, 0), 10)
    alpha = draw_matte(photograph(true), blurred)
    assert np.abs(alpha - true).sum() < 0.2 * np.abs(blurred - true).sum()
    assert (alpha[:, :780] == 1).all()
    assert (alpha[:, 840:] == 0).all()


def test_long_leg_and_a_bristle_of_one_pixel_come_back():
    body = cv2.circle(np.zeros((1500, 2000), np.float32), (500, 750), 250, 1, -1)
    leg = cv2.polylines(0 * body, [np.array([[740, 750], [1100, 600], [1500, 900]])], False, 1, 9)
    bristle = cv2.line(0 * body, (500, 500), (520, 440), 1, 1)
    alpha = draw_matte(photograph(np.maximum.reduce([body, leg, bristle])), body)
    assert (alpha[leg > body] > 0.5).mean() > 0.95
    assert (alpha[bristle > body] > 0.5).mean() > 0.8


def test_opening_that_the_map_has_filled_is_opened():
    ring = cv2.circle(np.zeros((600, 800), np.float32), (400, 300), 110, 1, 90)
    alpha = draw_matte(photograph(ring), cv2.circle(ring.copy(), (400, 300), 110, 1, -1))
    assert np.abs(alpha - ring).sum() < 0.03 * ring.sum()


def test_click_fills_the_opening_that_it_lies_in_and_no_other():
    solid = cv2.rectangle(np.zeros((600, 800), np.float32), (150, 150), (650, 450), 1, -1)
    holed = cv2.circle(cv2.circle(solid.copy(), (280, 300), 60, 0, -1), (520, 300), 60, 0, -1)
    alpha = draw_matte(photograph(holed), solid, kept=[(280 / 800, 0.5)])
    assert alpha[200:400, 200:360].min() > 0.9
    assert alpha[270:330, 490:550].max() < 0.1


@settings(max_examples=25)
@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 99))
def test_matte_of_anything_is_an_opacity(height, width, seed):
    coarse = np.random.default_rng(seed).random((height, width), np.float32) ** (seed % 4)
    alpha = draw_matte(texture(seed, height, width), coarse)
    assert alpha.shape == coarse.shape
    assert 0 <= alpha.min() <= alpha.max() <= 1


@given(st.integers(1, 20000), st.integers(1, 20000))
def test_levels_rise_to_the_full_size_by_no_more_than_double(width, height):
    levels = list_levels((width, height), 320)
    sides = np.array(list(map(max, levels)))
    assert (levels[-1], sides[0] <= 320) == ((width, height), True)
    assert (sides[1:] <= 2 * sides[:-1] + 2).all()


def test_real_fly_keeps_its_legs(model, shared):
    alpha = model.predict(shared / "data/stacks/amber-fly").alpha
    for x, y in FEET:
        assert alpha[y - 12 : y + 12, x - 12 : x + 12].max() > 0.9


def test_real_beetle_has_no_holes(model, shared):
    assert model.predict(shared / "data/stacks/beetle").alpha[400:, 100:600].min() > 0.9


def test_real_hair_keeps_no_green_of_a_screen(model, shared):
    image, true = cutouts.true_matte(shared / "data/mattes/images/GT03.png")
    hair = image.mean(axis=2, keepdims=True) * [0.8, 0.65, 0.5] + 30
    screen = np.uint8(true[..., None] * hair + (1 - true[..., None]) * [20, 200, 60])
    red, green, blue = cv2.split(np.float32(model.predict(image=screen).cutout("white")))
    is_soft = (true > 0.05) & (true < 0.95)
    assert (green - np.maximum(red, blue))[is_soft].clip(0).mean() < 2


def test_stack_tells_real_fur_from_a_busy_background(model, shared):
    image, true = cutouts.true_matte(shared / "data/mattes/images/GT15.png")
    stack = staged.from_matte(np.float32(image), true)
    # One map serves both, so that only the matte can gain.
    logits = model.predict(image=image).selection.logits
    alone, stacked = (
        np.abs(Matte(capture, logits).draw(capture.size) - true).sum()
        for capture in (
            sanet.open_capture(image=image),
            sanet.open_capture(image=image, stack=stack),
        )
    )
    assert stacked < 0.85 * alone


def test_busy_background_stays_clear(model, shared):
    capture = sanet.open_capture(shared / "data/stacks/cave-dandelion")
    for result in (model.predict(capture), model.predict(image=capture.shown)):
        assert not result.alpha[:380].any()


@settings(max_examples=25)
@given(index=st.integers(0, 9), epoch=st.integers(0, 999))
def test_drawn_scene_is_in_range_and_follows_from_its_key(dataset, index, epoch):
    recipe = sanet.load_recipe("matte", ["model.input_size=64"])
    samples = MatteSamples(sanet.open_dataset(dataset).entries, recipe, training=True)
    (_, part, whole, _), targets, _ = samples[epoch, index]
    for values in (part, whole, targets[::2]):
        assert -1e-4 <= values.min() <= values.max() <= 1 + 1e-4
    assert np.array_equal(samples[epoch, index].inputs[2], whole)


def test_recipe_resumes_to_the_same_weights_and_finds_no_subjects(
    command, refusal, dataset, one_epoch, tmp_path
):
    arguments = (
        "train",
        "matte",
        "--set",
        "model.input_size=64",
        "--set",
        "epochs=2",
        "--data",
        dataset,
    )
    command(*arguments, "-o", "unbroken")
    with one_epoch():
        command(*arguments, "-o", "run", status=1)
    assert "Resuming in epoch 2" in command(*arguments, "-o", "run").err
    weights = [torch.load(f"{run}/checkpoint.pt")["network"] for run in ("run", "unbroken")]
    torch.testing.assert_close(*weights, atol=0, rtol=0)
    photo = save(tmp_path / "a.png", texture(0))
    assert "run: is a matting network" in refusal("predict", photo, "--model", "run", "-o", "out")
    assert "run: is a matting network" in refusal("export", "run", "-o", "run.onnx")
