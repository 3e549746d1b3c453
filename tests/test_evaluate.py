import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import read, save, scene

import sanet

MASK = scene()[1]
MAP = cv2.GaussianBlur(np.roll(MASK, 3), (0, 0), 2)


def red_on_black(mask):
    image = Image.fromarray(mask // 255)
    image.putpalette([0, 0, 0, 128, 0, 0])
    return image


MASK_FORMS = {
    "0 or 1": MASK // 255,
    "1-bit": MASK > 0,
    "16-bit": MASK * np.uint16(257),
    "16-bit 0 or 1": (MASK // 255).astype(np.uint16),
    "16-bit 0 or 255": MASK.astype(np.uint16),
    "RGB": np.dstack([MASK] * 3),
    "red": np.dstack([MASK, 0 * MASK, 0 * MASK]),
    "palette": red_on_black(MASK),
    "black with alpha": np.dstack([0 * MASK] * 3 + [MASK]),
    "white with alpha": np.dstack([MASK | 255] * 3 + [MASK]),
}
MAP_FORMS = {
    "RGB": np.dstack([MAP] * 3),
    "RGBA": np.dstack([MAP] * 3 + [MAP | 255]),
    "16-bit": MAP * np.uint16(257),
}


def scored(folder, saliency, mask, **options):
    maps, masks = save(folder / "maps/a.png", saliency), save(folder / "masks/a.png", mask)
    return sanet.evaluate_maps(maps.parent, masks.parent, **options)


@pytest.mark.parametrize("form", MASK_FORMS)
def test_any_mask_scores_the_same(tmp_path, form):
    assert scored(tmp_path, MAP, MASK_FORMS[form]).scores == scored(tmp_path, MAP, MASK).scores


@pytest.mark.parametrize("convention", ["python", "matlab"])
@pytest.mark.parametrize("form", MAP_FORMS)
def test_any_map_scores_the_same(tmp_path, form, convention):
    one, other = (scored(tmp_path, m, MASK, convention=convention) for m in (MAP_FORMS[form], MAP))
    assert one.scores == other.scores


def test_map_of_another_size_is_resized_in_memory(tmp_path):
    small = MAP[::2, ::2]
    expected = scored(tmp_path, cv2.resize(small, (64, 48)), MASK)
    scores = scored(tmp_path, small, MASK)
    assert scores.scores == expected.scores
    assert (scores.resized, expected.resized) == (1, 0)
    assert np.array_equal(read(tmp_path / "maps/a.png"), small)
    sanet.report([scores], tmp_path / "report")
    assert "1 maps resized" in (tmp_path / "report/table.md").read_text()


def test_missing_maps_are_listed_and_never_skipped(refusal, tmp_path):
    for name in ("one", "two", "three"):
        save(tmp_path / f"masks/{name}.png", MASK)
    (tmp_path / "maps").mkdir()
    arguments = "evaluate", "--pred", "maps", "--masks", "masks", "-o", "scores.json"
    assert "3 of 3 scenes (one, three, two)" in refusal(*arguments)
    for name in ("one", "three"):
        save(tmp_path / f"maps/{name}.jpg", MAP)
    assert "1 of 3 scenes (two)" in refusal(*arguments)
    assert not Path("scores.json").exists()


def test_scene_without_a_mask_is_never_skipped(refusal, dataset):
    shutil.copytree(dataset, "copy")
    Path("copy/masks/4.png").unlink()
    assert "no mask (4)" in refusal("evaluate", "--data", "copy", "-o", "scores.json")


def test_model_scores_as_its_written_maps(command, dataset):
    command("evaluate", "--data", dataset, "--weighted-f", "-o", "model.json")
    command("predict", "--data", dataset, "-o", "maps")
    command("evaluate", "--data", dataset, "--pred", "maps", "--weighted-f", "-o", "maps.json")
    model, maps = (json.loads(Path(name).read_text()) for name in ("model.json", "maps.json"))
    assert model["scores"] == maps["scores"]
    assert [model[key] for key in ("format", "method", "dataset", "count", "convention")] == [
        2,
        "default",
        "shapes",
        10,
        "python",
    ]
    assert [row["name"] for row in model["scenes"]] == list("0123456789")


def test_withheld_stack_scores_as_photographs(model, dataset, tmp_path):
    shutil.copytree(dataset, tmp_path / "bare", ignore=shutil.ignore_patterns("stacks"))
    whole, bare = (sanet.open_dataset(path).only("01") for path in (dataset, tmp_path / "bare"))
    withheld = sanet.evaluate(model, whole, without_stack=True)
    assert withheld.stack_withheld
    assert withheld.scores == sanet.evaluate(model, bare).scores
    assert withheld.scores != sanet.evaluate(model, whole).scores


def test_score_file_moves_with_its_folder(tmp_path):
    scores = scored(tmp_path / "here", MAP, MASK)
    scores.save(tmp_path / "here/scores.json")
    (tmp_path / "here").rename(tmp_path / "there")
    loaded = sanet.ScoreFile.load(tmp_path / "there/scores.json")
    assert loaded.scores == scores.scores
    assert np.array_equal(read(loaded.scenes[0].files["map"]), MAP)
