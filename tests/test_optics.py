import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from scenes import psnr, read, save, save_slices, scene, shaken, texture

import sanet
from sanet.capture.sample import render_sample
from sanet.inference.cutouts import cut_out
from sanet.io.picture import from_unit
from sanet.optics.align import chain_motions, measure_displacement
from sanet.optics.edges import enlarge_logits
from sanet.optics.sharpness import find_sharpest_slice
from sanet.simulation.lens import Surface, render

SIZE = 320, 240
IMAGE, MASK, SLICES = scene(3, SIZE[1], SIZE[0], slices=7)


def test_fusion_is_7_db_nearer_than_any_slice(command, tmp_path):
    sample = render_sample(12)
    true, slices = sample.image.read(), [picture.read() for picture in sample.stack]
    command("fuse", save_slices(tmp_path / "sweep", slices), "-o", "sharp.png")
    assert psnr(read("sharp.png"), true) > max(psnr(pixels, true) for pixels in slices) + 7


def test_slice_map_tells_near_from_far(command, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    command("fuse", "sweep", "-o", "sharp.png", "--slice-map", "slices.png")
    assert np.median(read("slices.png")[MASK > 0]) == 0
    assert np.median(read("slices.png")[MASK == 0]) == 6


@pytest.mark.parametrize("name", ["sharp.tif", "sharp.png"])
def test_fusion_keeps_16_bits(command, name):
    deep = SLICES.astype(np.uint16) * 256 + 77
    tifffile.imwrite("sweep.tif", deep, photometric="rgb")
    command("fuse", "sweep.tif", "-o", name)
    fused = cv2.imread(name, cv2.IMREAD_UNCHANGED)[..., ::-1]
    assert fused.dtype == np.uint16
    assert len(np.unique(fused)) > 256
    assert psnr(fused / 257, IMAGE) > 30


@pytest.mark.parametrize("seed", range(3))
def test_shake_and_breathing_are_recovered(seed):
    moved, motions = shaken(SLICES, seed)
    found = chain_motions([IMAGE, *moved[::-1]])[:0:-1]
    for true, guess in zip(motions, found, strict=True):
        assert measure_displacement(np.linalg.inv(true) @ guess, SIZE) < 0.5


def test_aligned_stack_is_left_untouched():
    for parts in ({"stack": SLICES}, {"image": IMAGE, "stack": SLICES}):
        assert np.array_equal(sanet.open_capture(**parts).align_slice(0).values, SLICES[0])


def test_drifting_tint_and_noise_leave_a_plain_ground_plain():
    random, plain = np.random.default_rng(0), np.s_[20:-20, 10:60]
    slices = SLICES.astype(np.float32)
    slices[:, :, :80] = 200, 180, 140
    slices *= 1 + np.linspace(-0.02, 0.02, 7)[:, None, None, None] * [1, 0, -1]
    noisy = from_unit((slices + random.normal(0, 2, slices.shape)) / 255)
    ground = sanet.open_capture(stack=noisy).image[plain]
    assert ground.mean(axis=(0, 1)) == pytest.approx((200, 180, 140), abs=1)
    assert ground.std(axis=(0, 1)).max() < 2


@given(st.integers(1, 300), st.integers(1, 40), st.integers(1, 3), st.sampled_from([255, 65535]))
def test_fusing_copies_of_a_picture_gives_it_back(height, width, count, top):
    pixels = (
        np.random.default_rng(0)
        .integers(top, size=(height, width, 3))
        .astype(np.min_scalar_type(top))
    )
    capture = sanet.open_capture(stack=[pixels] * count, align=False)
    assert np.array_equal(capture.image, pixels)
    assert 0 <= capture.depth.min() <= capture.depth.max() <= count - 1


def test_depth_is_finer_than_a_slice_and_fills_blank_places():
    slope = np.linspace(1, 0, SIZE[0], dtype=np.float32) * np.ones(MASK.shape, np.float32)
    image = texture(1, *MASK.shape)
    image[100:140, 140:180] = 128
    slices = render(image, [Surface(np.ones_like(slope), slope)], np.linspace(1, 0, 8), 10)
    error = np.abs(sanet.open_capture(stack=list(map(from_unit, slices))).depth - 7 * (1 - slope))
    assert error.mean() < 0.15
    assert error[100:140, 140:180].mean() < 0.4


@pytest.mark.parametrize("true", [0, 3, 5, 8])
def test_autofocus_finds_the_subjects_slice(true):
    ones, subject = np.ones(MASK.shape, np.float32), MASK / np.float32(255)
    surfaces = [Surface(ones, 0 * ones), Surface(subject, ones * (1 - true / 11))]
    slices = map(from_unit, render(IMAGE, surfaces, np.linspace(1, 0, 12), aperture=8))
    assert round(find_sharpest_slice(sanet.open_capture(stack=list(slices)).depth, subject)) == true


def views_of_two_planes(near=1.5, far=-0.5):
    """5 x 5 views of a square before a wall."""
    wall, square = texture(1, 96, 128), texture(2, 96, 128)
    inside = np.zeros((96, 128, 3), np.float32)
    inside[24:72, 36:92] = 1

    def seen(values, disparity, row, column):
        shift = np.array([[1, 0, -disparity * column], [0, 1, -disparity * row]], float)
        return cv2.warpAffine(values, shift, (128, 96), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)

    def view(*place):
        cover = seen(inside, near, *place) > 0.5
        return np.where(cover, seen(square, near, *place), seen(wall, far, *place))

    return np.array([[view(row, column) for column in range(-2, 3)] for row in range(-2, 3)])


VIEWS = views_of_two_planes()


def write_views(form, folder):
    if form == "tiled":
        return save(folder / "views.png", np.vstack([np.hstack(row) for row in VIEWS]))
    if form == "run":
        return save_slices(folder / "views", VIEWS.reshape(25, 96, 128, 3), "cam{:03}.png")
    for row, column in np.ndindex(5, 5):
        named = 4 - row if form == "upward" else row
        save(folder / "views" / f"view_{named}_{column}.png", VIEWS[row, column])
    return folder / "views"


@pytest.mark.parametrize("form", ["grid", "upward", "run", "tiled"])
def test_refocusing_spans_the_scene(command, tmp_path, form):
    command("refocus", write_views(form, tmp_path), "-o", "slices", "--slices", 9)
    slices = [read(path) for path in sorted((tmp_path / "slices").glob("*.png"))]
    for region, ends in ((np.s_[32:64, 44:84], (0, 1)), (np.s_[4:18, 4:-4], (7, 8))):
        likeness = [psnr(pixels[region], VIEWS[2, 2][region]) for pixels in slices]
        assert np.argmax(likeness) in ends
        assert max(likeness) > 33


@pytest.mark.parametrize(("form", "options"), [("grid", []), ("tiled", ["--grid", "5x5"])])
def test_predict_takes_views(command, tmp_path, form, options):
    path = write_views(form, tmp_path)
    (line,) = command("predict", path, *options, "--json", "-o", "masks").lines
    assert (line["width"], line["height"], line["slices"]) == (128, 96, 12)


def test_guided_edges_follow_the_full_size_image():
    logits = cv2.resize(
        np.where(MASK, 6, -6).astype(np.float32), (32, 24), None, 0, 0, cv2.INTER_AREA
    )
    plain, refined = (
        ((each > 0) != (MASK > 0)).sum()
        for each in (cv2.resize(logits, SIZE), enlarge_logits(logits, IMAGE))
    )
    assert refined < plain * 0.7


def test_cutout_has_straight_alpha():
    white = cut_out(np.full((4, 4, 3), 255, np.uint8), np.full((4, 4), 128 / 255, np.float32))
    assert (white == [255, 255, 255, 128]).all()


def test_cutout_has_no_colour_fringe():
    alpha = np.tile(np.clip(np.linspace(-4, 5, 64), 0, 1), (32, 1)).astype(np.float32)
    red_on_green = from_unit(np.dstack([alpha, 1 - alpha, 0 * alpha]))
    assert cut_out(red_on_green, alpha)[..., 1].max() <= 3


def test_fuse_refuses_what_it_cannot_do(refusal, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    assert "is one photograph" in refusal("fuse", "sweep/0.png", "-o", "a.png")
    assert "has no slice 7" in refusal("fuse", "sweep", "--reference", 7, "-o", "a.png")
    assert "lies in the input folder" in refusal("fuse", "sweep", "-o", "sweep/a.png")


def test_simulate_writes_a_repeatable_labelled_data_set(command, dataset):
    for folder in ("one", "two"):
        command("simulate", dataset, "--slices", 3, "-o", folder)
    one, two = sanet.open_dataset("one"), sanet.open_dataset("two")
    assert [len(entry.stack) for entry in one] == [3] * 10
    assert [entry.fingerprint() for entry in one] == [entry.fingerprint() for entry in two]
    assert one.notes == ("simulated stacks",)


@pytest.mark.parametrize(("option", "near_half"), [("--disparity", 1), ("--depth", 0)])
def test_simulate_follows_a_measured_map(command, tmp_path, option, near_half):
    save(tmp_path / "photos/a.png", texture(0, 200, 300))
    save(tmp_path / "maps/a.png", np.tile(np.repeat(np.uint16([900, 5000]), 150), (200, 1)))
    command("simulate", "photos", option, "maps", "-o", "out")
    sharpest = sanet.fuse_scene(sanet.open_scene("out/stacks/a")).sharpest
    halves = [np.median(half) for half in np.hsplit(sharpest, 2)]
    assert halves[near_half] <= 2
    assert halves[1 - near_half] >= 9
