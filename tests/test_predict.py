import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scenes import read, save, save_slices, scene, texture

import sanet

IMAGE, MASK, SLICES = scene(0, 96, 128)
MISSES_PART = pytest.mark.xfail(
    reason="without a sweep, the overlap with this ellipse is 0.71",
    raises=AssertionError,
    strict=True,
)


@pytest.fixture
def sweep(tmp_path):
    save(tmp_path / "sweep/all_in_focus.png", IMAGE)
    return save_slices(tmp_path / "sweep/stack", SLICES).parent


def overlap(saliency, mask=MASK):
    return ((saliency > 0.5) & (mask > 0)).sum() / ((saliency > 0.5) | (mask > 0)).sum()


def test_paths_and_arrays_give_one_map(model, sweep, command):
    saliency = model.predict(sweep).saliency
    assert (saliency.dtype, saliency.shape) == (np.float32, MASK.shape)
    assert 0 <= saliency.min() < saliency.max() <= 1
    assert np.array_equal(model.predict(image=IMAGE, stack=SLICES).saliency, saliency)
    parts = "--image", sweep / "all_in_focus.png", "--stack", sweep / "stack"
    command("predict", *parts, "-o", "mask.png")
    assert np.array_equal(read("mask.png"), np.rint(255 * saliency))


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param({"image": IMAGE}, marks=MISSES_PART),
        {"stack": SLICES},
        {"stack": SLICES[:1]},
        {"image": IMAGE, "stack": SLICES[::-1]},
        {"image": IMAGE, "stack": SLICES[:, ::2, ::2]},
        pytest.param({"image": IMAGE, "stack": scene(0, 96, 128, 1)[2]}, marks=MISSES_PART),
        *({"image": IMAGE, "stack": scene(0, 96, 128, count)[2]} for count in (13, 120)),
    ],
    ids=["photo", "stack", "one slice", "reversed", "small slices", "1", "13", "120"],
)
def test_subject_is_found_in_any_kind_of_scene(model, parts):
    assert overlap(model.predict(**parts).saliency) > 0.85


@pytest.mark.parametrize("slices", [0, 1])
def test_another_subject_is_found_without_a_sweep(model, slices):
    image, mask, stack = scene(1, 96, 128, 1)
    assert (
        overlap(model.predict(image=image, stack=stack if slices else None).saliency, mask) > 0.85
    )


def test_long_stack_is_sampled_over_its_whole_range(model):
    slices = scene(0, 96, 128, 120)[2]
    sampled = slices[np.linspace(0, 119, 12).round().astype(int)]
    maps = [model.predict(image=IMAGE, stack=stack).saliency for stack in (slices, sampled)]
    assert np.array_equal(*maps)


def test_every_output_of_a_scene(command, sweep):
    extras = "--cutout", "--preview", "--autofocus", "--json"
    (line,) = command("predict", sweep, *extras, "-o", "out").lines
    assert line["box"] == pytest.approx(Image.fromarray(MASK).getbbox(), abs=3)
    assert line["area"] == pytest.approx(MASK.mean() / 255, rel=0.1)
    assert (line["status"], line["best_slice"]) == ("subject", 0)
    mask, cutout = read("out/sweep.png"), read("out/sweep.cutout.png")
    assert np.mean((cutout[..., 3] > 127) != (mask > 127)) < 0.01
    assert np.abs(cutout[..., :3].astype(int) - IMAGE)[cutout[..., 3] == 255].max() <= 1
    assert np.array_equal(read("out/sweep.autofocus.png"), SLICES[0])
    assert read("out/sweep.preview.png").shape[1] > 1400


@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_scene_has_no_subject(command, tmp_path, level):
    save_slices(tmp_path / "flat", np.full((3, 30, 40, 3), level, np.uint8))
    outcome = command("predict", "flat", "--json", "--cutout", "--autofocus", "-o", "mask.png")
    assert "no subject" in outcome.err
    assert [outcome.lines[0][key] for key in ("status", "box")] == ["no subject", None]
    assert not read("mask.png").any()


@pytest.mark.parametrize("seed", range(3))
def test_plain_texture_has_no_subject(model, seed):
    assert model.predict(image=texture(seed, 300, 400)).subject is None


@pytest.mark.parametrize(("logit", "status"), [(9, "subject"), (-9, "no subject")])
def test_status_and_mask_agree(model, monkeypatch, logit, status):
    logits = np.full((192, 192), logit, np.float32)
    logits[90:93, 90:93] = 9
    monkeypatch.setattr(type(model.engine), "__call__", lambda *_: logits)
    prediction = model.predict(image=texture(0, 384, 384))
    assert prediction.status == status
    assert (prediction.mask() > 127).all() if logit > 0 else not prediction.mask().any()


@pytest.mark.parametrize("name", ["焦点 é/a.b.JPG", "[red]x<b>.png"])
def test_names_stay_as_they_are(command, tmp_path, name):
    path = save(tmp_path / name, np.full((30, 40, 3), 128, np.uint8))
    assert f"{path.stem}: no subject" in command("predict", name, "-o", "masks").err
    assert Path("masks", f"{path.stem}.png").exists()


def test_bad_scene_does_not_stop_a_batch(command, sweep):
    Path("empty").mkdir()
    Path("broken.jpg").write_bytes(b"broken")
    scenes = "empty", "broken.jpg", sweep, "absent\x1b[2J.png"
    outcome = command("predict", *scenes, "--json", "-o", "masks", status=1)
    assert [line["status"] for line in outcome.lines] == ["error", "error", "subject", "error"]
    assert [path.name for path in Path("masks").glob("[!.]*")] == ["sweep.png"]
    assert "empty: holds no slices" in outcome.err
    assert r"absent\x1b[2J.png: no such file" in outcome.err


@pytest.mark.parametrize("widths", [(128, 128, 128), (128, 100, 90)])
def test_unrelated_photographs_are_no_scene(command, refusal, tmp_path, widths):
    save_slices(tmp_path / "album", [texture(i, 96, width) for i, width in enumerate(widths)])
    assert "--data" in refusal("predict", "album", "-o", "masks")
    command("predict", "--data", "album", "-o", "masks")
    assert [read(f"masks/{index}.png").shape[1] for index in range(3)] == list(widths)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sweep --cutout -o cut.jpg", "JPEG has no alpha"),
        ("sweep twin/sweep -o masks", "2 results would be written"),
        ("sweep photo.png -o mask.png", "name a folder"),
        ("photo.png -o photo.png", "also an input"),
        ("sweep -o sweep/stack/masks", "lies in the input folder"),
        ("sweep -o twin", "--overwrite"),
        ("absent -o masks", "no such file"),
        ("-o masks", "give scenes"),
    ],
)
def test_unsafe_plans_change_nothing(refusal, sweep, tmp_path, arguments, cause):
    shutil.copytree(sweep, "twin/sweep")
    for name in ("photo.png", "twin/sweep.png"):
        save(tmp_path / name, IMAGE)

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    before = contents()
    assert cause in refusal("predict", *arguments.split())
    assert contents() == before


def test_demo_finds_the_motorcycle(command):
    command("demo", "-o", "out")
    mask = read("out/motorcycle.png")
    assert 0.15 < (mask > 127).mean() < 0.45
    assert mask[mask.shape[0] * 3 // 5, mask.shape[1] // 2] > 200
    assert len(sanet.open_scene("out/motorcycle").stack) == 8
