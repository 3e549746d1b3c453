"""Mattes, backgrounds, clicks and confidence."""

import cv2
import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import camera, read, save, save_slices, scene, texture

import sanet
from benchmarks import cutouts
from sanet.inference.brush import paint_strokes
from sanet.inference.matte.band import estimate_matte
from sanet.inference.matte.colours import weigh_by_colour
from sanet.inference.matte.depth_cues import find_gaps
from sanet.optics.edges import enlarge_matte

IMAGE, MASK, SLICES = scene(1, 180, 240)


@pytest.fixture(scope="module")
def result(model):
    return model.predict(image=IMAGE, stack=SLICES)


@pytest.fixture(scope="module")
def cafe(model, shared):
    return model.encode(sanet.open_capture(shared / "data/stacks/cave-mug"))


def sharpness(pixels):
    return cv2.Laplacian(pixels, cv2.CV_32F).std()


def test_matte_recovers_hair_that_the_map_blurs_at_any_size():
    true = np.zeros((1200, 1600), np.float32)
    true[:, :800] = 1
    true[np.arange(1200) % 24 < 3, 800:820] = 1
    image = np.uint8(true[..., None] * [220, 160, 40] + (1 - true[..., None]) * [30, 60, 150])
    small = [cv2.resize(each, (800, 600), interpolation=cv2.INTER_AREA) for each in (image, true)]
    blurred = cv2.GaussianBlur(small[1], (0, 0), 5)
    alpha = enlarge_matte(estimate_matte(small[0], blurred), image)
    assert np.abs(alpha - true).sum() < 0.2 * np.abs(cv2.resize(blurred, (1600, 1200)) - true).sum()
    assert (alpha[:, :780] == 1).all()
    assert (alpha[:, 840:] == 0).all()


def test_colour_settles_a_doubt_but_no_certainty():
    image, logits = np.zeros((200, 200, 3), np.uint8), np.full((200, 200), -8, np.float32)
    image[:, :100], logits[:, :100] = (220, 160, 40), 8
    logits[50:56, 50:56], logits[150:156, 50:56] = -2, -8
    assert (weigh_by_colour(logits, image)[[52, 152], 52] > 0.5).tolist() == [True, False]


def test_depth_opens_a_gap_that_the_map_has_filled():
    ring = cv2.circle(np.zeros((400, 400), np.float32), (100, 100), 38, 1, 60)
    ring[250:350, 200:300] = 1
    depth = 8 - 6 * ring * (np.arange(400) < 270)  # one side of the square is as far as the wall
    disc = cv2.GaussianBlur(cv2.circle(ring.copy(), (100, 100), 50, 1, -1), (0, 0), 1)
    image = np.uint8(ring[..., None] * [220, 160, 40] + (1 - ring[..., None]) * [30, 60, 150])
    gaps = find_gaps(depth, disc)
    assert (estimate_matte(image, disc)[100, 100], estimate_matte(image, disc, gaps)[100, 100]) == (
        1,
        0,
    )
    assert not gaps[200:].any()


@given(st.integers(1, 12), st.integers(1, 12), st.integers(0, 99))
def test_matte_of_anything_is_an_opacity(height, width, seed):
    saliency = np.random.default_rng(seed).random((height, width), np.float32) ** (seed % 4)
    alpha = estimate_matte(texture(seed, height, width), saliency)
    assert alpha.shape == saliency.shape
    assert 0 <= alpha.min() <= alpha.max() <= 1


@pytest.mark.parametrize(("name", "most"), [("GT05", 2), ("GT15", 5), ("GT23", 3.5)])
def test_real_fur_is_matted_and_solid(model, shared, name, most):
    image, true = cutouts.true_matte(shared / f"data/mattes/images/{name}.png")
    errors = cutouts.matte_errors(model.predict(image=image).alpha, true)
    assert errors.sad < most
    assert errors.haze < 0.001


def test_cutout_uses_the_matte_and_the_mask_stays_a_probability(result):
    assert np.array_equal(result.cutout()[..., 3], np.rint(result.alpha * 255))
    assert np.abs(result.alpha - MASK / 255).mean() < 0.01
    assert np.mean(result.alpha % 1 == 0) > 0.9
    assert not np.array_equal(result.alpha, result.saliency)


@pytest.mark.parametrize("colour", ["lime", "#00ff00", "00FF00", "0, 255, 0", (0, 255, 0)])
def test_background_colour_however_it_is_typed(result, colour):
    composite = result.cutout(colour)
    assert (composite[result.alpha == 0] == (0, 255, 0)).all()
    assert np.array_equal(composite[result.alpha == 1], IMAGE[result.alpha == 1])


def test_background_takes_the_images_colour_space(model, tmp_path):
    wide = save(tmp_path / "wide.png", IMAGE, icc_profile=imagecodecs.cms_profile("adobergb"))
    corner = model.predict(wide).cutout("lime")[0, 0]
    assert np.abs(corner - np.array([144, 255, 60])).max() <= 3


def test_blur_follows_the_depth(model):
    near_wall = SLICES.copy()
    near_wall[:, -30:] = SLICES[::-1, -30:]  # this strip is sharp where the subject is
    blurred = model.predict(image=IMAGE, stack=near_wall).cutout("blur")
    assert sharpness(blurred[:20]) < 0.2 * sharpness(IMAGE[:20])
    assert sharpness(blurred[-12:]) > 0.6 * sharpness(IMAGE[-12:])
    assert sharpness(model.predict(image=IMAGE).cutout("blur")[-12:]) < 0.2 * sharpness(IMAGE[-12:])


def test_command_crops_and_writes_jpeg_on_a_picture(command, refusal, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    beach = save(tmp_path / "beach.png", np.full((20, 90, 3), (10, 20, 200), np.uint8))
    options = "--background", beach, "--crop", "--margin", 10, "--jpeg", "--json"
    (line,) = command("predict", "sweep", "-o", "out", *options).lines
    left, top, right, bottom = line["box"]
    cutout, more = read(tmp_path / "out/sweep.cutout.jpg"), 0.2 * max(right - left, bottom - top)
    assert cutout.shape == pytest.approx((bottom - top + more, right - left + more, 3), abs=6)
    assert np.abs(cutout[0, 0] - np.array([10, 20, 200])).max() <= 3
    assert read(line["mask"]).shape == MASK.shape
    assert "--background" in refusal("predict", "sweep", "-o", "out", "--jpeg")
    assert "no colour and no file" in refusal("predict", "sweep", "-o", "o", "--background", "whit")
    assert "also an input" in refusal(
        "predict", "sweep", "-o", beach, "--background", beach, "--overwrite"
    )


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--point", "240,10", "lies outside the picture, which is 240 x 180"),
        ("--exclude", "-1,10", "lies outside"),
        ("--point", "12", "write X,Y"),
        ("--box", "50,50,40,90", "is empty"),
        ("--box", "0,0,241,180", "reaches outside"),
    ],
)
def test_bad_place_is_refused(refusal, tmp_path, option, value, cause):
    assert cause in refusal("predict", save(tmp_path / "a.png", IMAGE), "-o", "out", option, value)


def test_clicks_choose_add_up_and_take_away(cafe):
    man, mug, woman = (610, 300), (720, 560), (50, 250)

    def found(*points, **more):
        saliency = cafe.predict(points, **more).saliency
        return [bool(saliency[y, x] > 0.5) for x, y in (man, (640, 150), mug, woman)]

    assert found(man) == [True, True, False, False]
    assert found(mug) == [False, False, True, False]
    assert found(woman) == [False, False, False, True]
    assert found(woman, mug) == [False, False, True, True]
    assert found(woman, add=True)[2:] == [True, True]
    assert found(man, add=True, exclude=[mug])[:3] == [True, True, False]
    assert found(box=(480, 390, 825, 678)) == [False, False, True, False]


def test_click_in_a_turned_photograph_selects_exactly_its_square(command, tmp_path):
    upright = np.full((200, 300, 3), 210, np.uint8)
    upright[40:160, 20:140], upright[120:180, 220:280] = (200, 30, 30), (30, 60, 200)
    turned = save(tmp_path / "a.jpg", np.rot90(upright), exif=camera(orientation=6), quality=95)
    (line,) = command("predict", turned, "-o", "out", "--point", "250,150", "--json").lines
    assert line["box"] == pytest.approx([220, 120, 280, 180], abs=3)


def test_point_counts_pixels_of_the_upright_image(command, tmp_path, cafe):
    upright = np.rot90(cafe.capture.shown)
    turned = save(tmp_path / "a.jpg", upright, exif=camera(orientation=6), quality=95)
    command("predict", turned, "-o", "mask.png", "--point", "50,250")
    assert (read("mask.png")[[250, 560], [50, 720]] > 127).tolist() == [True, False]


@given(st.floats(-50, 150), st.floats(-50, 150), st.floats(0.1, 60), st.booleans())
def test_stroke_paints_its_disc_and_no_more(x, y, radius, erases):
    before = np.full((50, 50), 0.5, np.float32)
    after = paint_strokes(before.copy(), [sanet.Stroke([(x, y)], radius, erases)], (100, 100))
    rows, columns = 2 * np.mgrid[:50, :50] + 0.5
    distance = np.hypot(columns - x, rows - y)
    assert (after[distance < radius - 4] == (not erases)).all()
    assert (after[distance > radius + 5] == 0.5).all()


def test_batch_names_the_doubtful_scenes(command, shared):
    images = shared / "data/duts-tr/images"
    scenes = [images / f"{name}.jpg" for name in ("n07749582_3853", "n04371430_13280")]
    outcome = command("predict", *scenes, "-o", "out", "--json")
    sure, unsure = outcome.lines
    assert 0 < unsure["confidence"] < 0.92 < 0.95 < sure["confidence"] <= 1
    last = outcome.err.splitlines()[-1]
    assert last.startswith("Worth a look")
    assert (unsure["scene"] in last, sure["scene"] in last) == (True, False)
