"""Cut-outs, backgrounds, clicks and confidence."""

import re

import cv2
import imagecodecs
import numpy as np
import pytest
from scenes import camera, read, save, save_slices, scene

import sanet
from benchmarks import cutouts
from sanet.inference.cutouts import cut_out

IMAGE, MASK, SLICES = scene(1, 180, 240)


@pytest.fixture(scope="module")
def result(model):
    return model.predict(image=IMAGE, stack=SLICES)


@pytest.fixture(scope="module")
def cafe(model, shared):
    return model.encode(sanet.open_capture(shared / "data/stacks/cave-mug"))


def sharpness(pixels):
    return cv2.Laplacian(pixels, cv2.CV_32F).std()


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


@pytest.mark.parametrize("ground", [(250, 250, 250), (20, 200, 60), (40, 200, 220)])
def test_black_bristle_takes_the_tint_of_neither_body_nor_ground(ground):
    alpha, colour = np.zeros((900, 1200, 1), np.float32), np.zeros((900, 1200, 3), np.float32)
    alpha[:, :400], colour[:, :400], alpha[450:453, 400:600] = 1, (200, 30, 30), 0.9
    red, green, blue, _ = cut_out(np.uint8(alpha * colour + (1 - alpha) * ground), alpha[..., 0])[
        451, 500
    ]
    assert max(green, blue) <= red < 70


def test_background_takes_the_images_colour_space(model, tmp_path):
    wide = save(tmp_path / "wide.png", IMAGE, icc_profile=imagecodecs.cms_profile("adobergb"))
    corner = model.predict(wide).cutout("lime")[0, 0]
    assert np.abs(corner - np.array([144, 255, 60])).max() <= 3


def test_translucent_source_keeps_its_own_colours(model, result):
    veiled = model.predict(image=np.dstack([IMAGE, np.full_like(MASK, 128)])).cutout()
    inside = cv2.erode(np.uint8(result.alpha == 1), np.ones((15, 15))) > 0
    assert np.array_equal(veiled[inside][:, :3], IMAGE[inside])
    assert (veiled[inside][:, 3] == 128).all()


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


def test_batch_names_the_doubtful_scenes(command, shared):
    images = shared / "data/duts-tr/images"
    scenes = [images / f"{name}.jpg" for name in ("n07749582_3853", "n04371430_13280")]
    outcome = command("predict", *scenes, "-o", "out", "--json")
    sure, unsure = outcome.lines
    assert 0 < unsure["confidence"] < 0.92 < 0.95 < sure["confidence"] <= 1
    last = outcome.err.splitlines()[-1]
    assert last.startswith("Worth a look")
    assert (unsure["scene"] in last, sure["scene"] in last) == (True, False)


def test_batch_ends_with_its_empty_scenes_and_its_loose_fragments(command, tmp_path):
    crumbs = np.full((400, 600, 4), (225, 225, 215, 255), np.uint8)
    cv2.circle(crumbs, (300, 200), 150, (200, 30, 30, 255), -1)
    whole = save(tmp_path / "whole.png", crumbs)
    crumbs[:, 165:185, 3] = 0  # which cuts a sliver off the disc
    paths = whole, save(tmp_path / "crumbs.png", crumbs), save(tmp_path / "blank.png", 0 * IMAGE)
    outcome = command("predict", *paths, "-o", "out", "--cutout", "--json")
    assert [line["doubts"] for line in outcome.lines] == [[], ["loose fragments"], ["empty"]]
    nothing, look = outcome.err.splitlines()[-2:]
    assert nothing.startswith("Nothing was found in blank;")
    assert re.fullmatch(r"Worth a look.*: crumbs \(\S+, loose fragments\)", look)


def test_excluded_point_corrects_what_a_box_or_a_click_chose(cafe):
    face, coat = (640, 150), (610, 300)
    for prompt in ({"points": [coat]}, {"points": [coat], "box": (480, 80, 800, 400)}):
        before = cafe.predict(**prompt).saliency > 0.5
        after = cafe.predict(**prompt, exclude=[face]).saliency > 0.5
        assert [before[face[::-1]], after[face[::-1]], after[coat[::-1]]] == [True, False, True]


def test_any_number_of_points_in_one_thing_choose_what_the_first_does(cafe):
    points = [(720 + step / 100, 560) for step in range(600)]
    assert np.array_equal(cafe.predict(points).saliency, cafe.predict(points[:1]).saliency)
