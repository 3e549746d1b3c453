"""Captures as cameras and people really make them give the result of a clean one."""

import copy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scenes import camera, psnr, read, save, save_slices, scene, shaken

import sanet
from sanet.capture import slices as kept
from sanet.io import samples
from sanet.optics import align

IMAGE, MASK, SLICES = scene(3, 120, 160, slices=6)
OTHER = scene(4, 120, 160, slices=6)[2]
CLEAN = sanet.open_capture(stack=SLICES).image


@pytest.fixture
def fused(command):
    def run(*arguments):
        outcome = command("fuse", *arguments, "-o", "sharp.png")
        return read("sharp.png"), outcome.err

    return run


@pytest.fixture
def work(monkeypatch):
    """Counts the decodings of each file, and the registrations of one picture to another."""
    counts, as_raster, register = Counter(), samples.as_raster, align.register

    def decoded(values, name):
        counts[Path(name).name] += 1
        return as_raster(values, name)

    monkeypatch.setattr(samples, "as_raster", decoded)
    monkeypatch.setattr(align, "register", lambda *p: counts.update(["pairs"]) or register(*p))
    return counts


EVERYTHING = "--cutout", "--preview", "--autofocus", "--json", "-o", "out"


def test_prediction_with_every_output_decodes_and_aligns_once(command, tmp_path, work):
    save_slices(tmp_path / "sweep", shaken(SLICES, 0)[0], "{}.jpg")
    assert command("predict", "sweep", *EVERYTHING).lines[0]["best_slice"] == 0
    assert work == {"pairs": 5} | {f"{index}.jpg": 1 for index in range(6)}


def test_given_image_costs_one_more_pair_and_the_sharp_slice(command, tmp_path, work):
    save_slices(tmp_path / "sweep", shaken(SLICES, 0)[0], "{}.jpg")
    save(tmp_path / "sweep/all_in_focus.png", IMAGE)
    command("predict", "sweep", *EVERYTHING)
    once = {f"{index}.jpg": 1 for index in range(6)}
    assert work == once | {"pairs": 6, "all_in_focus.png": 1, "0.jpg": 2}


def test_capture_can_be_copied():
    capture = sanet.open_capture(stack=SLICES)
    assert np.array_equal(copy.deepcopy(capture).image, capture.image)


def test_stack_too_large_to_keep_is_decoded_twice(tmp_path, work, monkeypatch):
    monkeypatch.setattr(kept, "KEPT_BYTES", 1000)
    capture = sanet.open_capture(save_slices(tmp_path, SLICES))
    assert not work, "opening reads headers only"
    assert np.array_equal(capture.image, CLEAN)
    assert capture.depth is capture.depth
    assert work == {"pairs": 5} | {f"{index}.png": 2 for index in range(6)}


def test_session_runs_the_network_once(model, monkeypatch):
    session = model.encode(sanet.open_capture(stack=SLICES))
    expected = model.predict(stack=SLICES).saliency
    monkeypatch.setattr(model.engine, "graph", None)
    assert np.array_equal(session.predict().saliency, expected)


@pytest.mark.parametrize("level", [3, 254])
def test_failed_frame_is_left_out(fused, tmp_path, level):
    noise = np.random.default_rng(0).normal(level, 2, IMAGE.shape).clip(0, 255).astype(np.uint8)
    save_slices(tmp_path / "sweep", [*SLICES[:2], noise, *SLICES[2:]])
    image, said = fused("sweep")
    assert np.array_equal(image, CLEAN)
    assert [line for line in said.splitlines() if "Left out" in line and "2.png" in line]


def test_darker_frame_is_levelled_and_used(fused, tmp_path):
    save_slices(tmp_path / "sweep", [SLICES[0] // 2, *SLICES[1:]])
    image, said = fused("sweep")
    assert psnr(image, CLEAN) > 42
    assert "Fused 6 slices" in said


def test_takes_are_no_grid_of_views(command, refusal, tmp_path):
    for second in (OTHER, SLICES):
        save_slices(tmp_path / "day", SLICES, "scan_1_{:02}.png")
        save_slices(tmp_path / "day", second, "scan_2_{:02}.png")
        line = refusal("fuse", "day", "-o", "a.png")
        assert all(word in line for word in ("scan_1_00", "scan_2_00", "--group"))
    command("fuse", "day", "--group", "auto", "-o", "out")
    for take in (1, 2):
        assert np.array_equal(read(f"out/day-scan_{take}_00.png"), CLEAN)


def test_channel_files_are_joined(fused, refusal, tmp_path):
    for channel in range(3):
        save_slices(tmp_path / "cells", SLICES[..., channel], f"z{{:02}}_c{channel}.tif")
    assert np.array_equal(fused("cells")[0], CLEAN)
    Path("cells/z03_c1.tif").unlink()
    assert "lacks a channel" in refusal("fuse", "cells", "-o", "a.png")


def shoot(folder, slices, first=1, start=0, **options):
    for index, pixels in enumerate(slices):
        name = f"IMG_{(first + index - 1) % 9999 + 1:04}.png"
        save(folder / name, pixels, exif=camera(start + index, **options))
    return folder


def test_numbers_that_roll_over_keep_the_order_of_capture(tmp_path):
    capture = sanet.open_capture(shoot(tmp_path, SLICES, first=9997))
    assert np.array_equal([each.read() for each in capture.stack], SLICES)


def test_orientation_that_wavers_is_the_usual_one(fused, tmp_path):
    for index, orientation in enumerate([6, 6, 3, 6, 8, 1]):
        save(tmp_path / f"sweep/{index}.png", SLICES[index], exif=camera(orientation=orientation))
    assert psnr(fused("sweep")[0], np.rot90(CLEAN, -1)) > 36


def test_transparent_margins_take_no_part(fused, tmp_path):
    margins = np.concatenate([SLICES, np.full_like(SLICES[..., :1], 255)], axis=3)
    for index, pixels in enumerate(margins):
        pixels[:, : 4 * (5 - index)] = 0
    save_slices(tmp_path / "sweep", margins)
    assert psnr(fused("sweep")[0][:, :24], IMAGE[:, :24]) > 33
    assert fused("sweep", "--crop")[0].shape == (120, 160 - 21, 3)


def test_our_results_among_slices_are_left_out(command, fused, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    command("predict", "sweep", "-o", "mask.png")
    command("fuse", "sweep", "-o", "stacked.jpg")
    for name in ("mask.png", "stacked.jpg"):
        Path(name).rename(f"sweep/{name}")
    image, said = fused("sweep")
    assert np.array_equal(image, CLEAN)
    assert "mask.png, sweep/stacked.jpg" in said


def test_fusions_of_slabs_are_a_stack(command, fused, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    command("fuse", "sweep", "--group", 3, "-o", "slabs")
    assert psnr(fused("slabs")[0], CLEAN) > 38


def test_card_is_split_by_time_and_by_content(command, refusal, tmp_path):
    shoot(tmp_path / "card", [*SLICES, *OTHER])
    shoot(tmp_path / "card", OTHER[:5], first=13, start=40)
    shoot(tmp_path / "card", [IMAGE], first=18, start=90)
    said = command("fuse", "card", "--group", "auto", "-o", "out").err
    names = sorted(path.stem for path in Path("out").glob("[!.]*"))
    assert names == ["card-IMG_0001", "card-IMG_0007", "card-IMG_0013"]
    assert np.array_equal(read("out/card-IMG_0001.png"), CLEAN)
    assert "card-IMG_0018: is one photograph" in said
    lines = command("predict", "card", "--group", "auto", "--json", "-o", "masks").lines
    assert [line["slices"] for line in lines] == [6, 6, 5, 0]
    assert "18 frames do not divide" in refusal("fuse", "card", "--group", 5, "-o", "out")


def test_frames_choose_slices(fused, refusal, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    expected = sanet.open_capture(stack=SLICES[[1, 3, 5]]).image
    assert np.array_equal(fused("sweep", "--frames", "1:5:2")[0], expected)
    assert "only frames 0 to 5" in refusal("fuse", "sweep", "--frames", "2:6", "-o", "a.png")
    assert "FIRST:LAST" in refusal("fuse", "sweep", "--frames", "4:2", "-o", "a.png")


def test_shaken_stack_is_aligned_unless_it_is_told_not_to(command, tmp_path):
    moved = [SLICES[0], *shaken(SLICES, 0)[0][1:]]
    save_slices(tmp_path / "sweep", moved)
    inner = np.s_[12:-12, 12:-12]
    command("fuse", "sweep", "--reference", 0, "--aligned", "steady", "-o", "sharp.png")
    assert psnr(read("sharp.png")[inner], IMAGE[inner]) > 30
    assert psnr(read("steady/005.png")[inner], SLICES[5][inner]) > 30
    command("fuse", "sweep", "--no-align", "--frames", "0:2", "--aligned", "steady", "-o", "a.png")
    assert np.array_equal([read(path) for path in sorted(Path("steady").glob("[!.]*"))], moved[:3])


def test_crop_keeps_what_every_slice_covers(command, tmp_path):
    save_slices(
        tmp_path / "sweep",
        [each[n : 110 + n, 2 * n : 150 + 2 * n] for n, each in enumerate(SLICES)],
    )
    command("fuse", "sweep", "--crop", "--depth", "depth.png", "-o", "sharp.png")
    assert (
        read("sharp.png").shape[:2] == read("depth.png").shape == pytest.approx((105, 140), abs=1)
    )


def test_depth_as_png_and_as_tiff(command, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    for name in ("depth.png", "depth.tif"):
        command("fuse", "sweep", "--depth", name, "-o", "sharp.png")
    in_slices = tifffile.imread("depth.tif")
    assert in_slices.dtype == np.float32
    assert np.abs(read("depth.png") / 65535 * 5 - in_slices).max() < 1e-3
    assert np.median(in_slices[MASK > 0]) < 0.3
    assert np.median(in_slices[MASK == 0]) > 4.7


def test_batch_writes_folders_in_shards_and_resumes(command, tmp_path):
    names = [save_slices(tmp_path / name, SLICES).name for name in "abc"]
    arguments = (
        "fuse",
        *names,
        "--depth",
        "out",
        "--slice-map",
        "maps",
        "--aligned",
        "al",
        "-o",
        "out",
    )
    command(*arguments, "--shard", "2/2")
    written = {path.as_posix() for folder in ("out", "maps") for path in Path(folder).glob("[!.]*")}
    assert written == {
        f"{f}.png" for n in "ac" for f in (f"out/{n}", f"out/{n}.depth", f"maps/{n}")
    }
    assert len(list(Path("al/c").glob("[!.]*"))) == 6
    said = command(*arguments, "--skip-existing").err
    assert [line for line in said.splitlines() if "Fused" in line] == [
        "Fused 6 slices into out/b.png, out/b.depth.png, maps/b.png, al/b"
    ]


def test_stacks_alone_form_a_data_set_and_are_aligned(command, tmp_path):
    moved = shaken(SLICES, 1)[0]
    save_slices(tmp_path / "set/stacks/a", moved)
    save(tmp_path / "set/masks/a.png", MASK)
    assert "slices move, and will be aligned (1): a" in command("check", "set").out
    command("predict", "--data", "set", "-o", "one")
    command("predict", "set/stacks/a", "-o", "two")
    assert np.array_equal(read("one/a.png"), read("two/a.png"))
    assert "1 scenes fused" in command("evaluate", "--data", "set", "-o", "scores.json").err


def test_data_sets_stack_is_aligned_to_its_image(tmp_path):
    save_slices(tmp_path / "stacks/a", shaken(SLICES, 1)[0])
    save(tmp_path / "images/a.png", IMAGE)
    capture = sanet.Capture(sanet.open_dataset(tmp_path).entries[0].scene())
    inner = np.s_[12:-12, 12:-12]
    assert psnr(capture.align_slice(5).values[inner], SLICES[5][inner]) > 30


@pytest.mark.parametrize(
    ("name", "shape", "slices"),
    [
        ("IMG_0002-stk.lfp", (1080, 1080, 3), 11),
        ("zeiss-stack.tif", (116, 170, 3), 3),
        ("colorchart.dng", (1156, 1734, 3), 0),
        ("cat.hif", (2832, 4240, 3), 0),
        ("pug.heic", (3024, 4032, 3), 0),
    ],
)
def test_real_files_open(shared, name, shape, slices):
    capture = sanet.open_capture(shared / "data/files" / name)
    picture = capture.stack[0] if slices else capture.scene.image
    pixels = picture.read()
    assert (pixels.shape, len(capture.stack)) == (shape, slices)
    assert pixels.shape[1::-1] == picture.size
    assert (pixels.dtype == np.uint16) == name.endswith((".dng", ".hif"))
    assert np.asarray(Image.fromarray(sanet.io.picture.to_uint8(pixels))).std() > 10
