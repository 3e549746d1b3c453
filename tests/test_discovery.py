"""Which scenes a path holds, and how our own results are kept out of them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from disk import paint, visible
from scenes import read, save, save_slices, scene, write_dataset

import sanet

IMAGE, MASK, SLICES = scene()

pytestmark = pytest.mark.usefixtures("quick_model")


def wildcard(folder):
    return sorted(Path(folder).glob("[!.]*"))


@pytest.mark.parametrize(
    ("suffix", "mask"), [(".jpg", "{}.png"), (".png", "{}.mask.png"), (".tif", "{}.png")]
)
@pytest.mark.parametrize("by_wildcard", [False, True])
def test_masks_go_beside_their_photographs(command, suffix, mask, by_wildcard):
    for seed, name in enumerate(["a", "b.2"]):
        save(Path(f"photos/{name}{suffix}"), scene(seed)[0])
    originals = visible("photos")

    def predict(*options):
        scenes = wildcard("photos") if by_wildcard else ["--data", "photos"]
        return command("predict", *scenes, "--cutout", "-o", "photos", *options).err

    predict()
    first = visible("photos")
    results = {form.format(name) for name in ("a", "b.2") for form in (mask, "{}.cutout.png")}
    assert first.keys() == originals.keys() | results
    assert first.items() > originals.items()
    assert "Left out, as sanet's own results: photos/a." in predict()
    assert visible("photos") == first
    save(Path("photos", mask.format("a")), MASK)  # an editor that drops our tag
    assert "Skipping 2 of 2" in predict("--skip-existing")


def test_masks_go_beside_raw_files(command, shared):
    Path("photos").mkdir()
    shutil.copy(shared / "data/files/colorchart.dng", "photos")
    command("predict", "--data", "photos", "-o", "photos")
    (entry,) = sanet.open_dataset("photos")
    assert entry.image.suffix == ".dng"


def test_masks_go_beside_the_fusions_that_they_are_made_from(command):
    for name in "ab":
        save_slices(Path("day", name), SLICES)
    command("fuse", "day", "-o", "out", "--depth", "out")
    for _ in range(2):
        assert "Wrote 2 masks" in command("predict", "--data", "out", "-o", "out").err
    assert {name for name in visible("out") if "mask" in name} == {"a.mask.png", "b.mask.png"}


@pytest.mark.parametrize("output", ["day", "day/out"])
def test_results_among_sweeps_are_no_scenes(command, output):
    for seed, name in enumerate("ab"):
        save_slices(Path("day", name), scene(seed)[2])
    options = "-o", output, "--depth", "day/depth", "--aligned", "day/aligned"
    command("fuse", *wildcard("day"), *options)
    first = visible("day")
    for scenes in (wildcard("day"), ["day"]):
        said = command("fuse", *scenes, *options).err
        assert said.count("Fused") == 2
        assert said.count("Left out, as sanet's own results") == 1
        assert visible("day") == first


def test_result_that_is_named_is_read(command):
    save_slices(Path("sweep"), SLICES)
    command("fuse", "sweep", "-o", "sharp.png")
    command("predict", "sweep", "sharp.png", "-o", "out")
    assert visible("out").keys() == {"sweep.png", "sharp.png"}


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
def test_copied_results_are_no_slices(command, suffix):
    save_slices(Path("sweep"), SLICES, f"frame{{}}{suffix}")
    command("fuse", "sweep", "-o", f"out/sharp{suffix}", "--aligned", "out")
    for result in wildcard("out"):
        shutil.copy(result, "sweep")
    labels = [Path(each.label).stem for each in sanet.open_scene("sweep").stack]
    assert labels == [f"frame{index}" for index in range(5)]


def test_stack_file_is_read_and_not_the_fusion_beside_it(command):
    Path("sweep").mkdir()
    np.save("sweep/slices.npy", SLICES)
    command("fuse", "sweep/slices.npy", "-o", "sweep/sharp.png")
    assert len(sanet.open_scene("sweep").stack) == 5


def test_our_own_slices_and_slabs_are_stacks_when_one_is_retouched(command):
    save_slices(Path("sweep"), SLICES)
    command("fuse", "sweep", "-o", "slabs/0.png", "--frames", "0:2", "--aligned", "aligned")
    command("fuse", "sweep", "-o", "slabs/1.png", "--frames", "2:4")
    save(Path("slabs/1.png"), read("slabs/1.png") // 2 * 2)
    save(Path("aligned/001.tif"), read("aligned/001.png"))
    Path("aligned/001.png").unlink()
    assert [len(sanet.open_scene(folder).stack) for folder in ("slabs", "aligned")] == [2, 3]


@pytest.mark.parametrize(
    ("layout", "scenes", "left_out"),
    [
        ("a/ b/ c.png", "a b c", None),
        ("monday/a/ tuesday/b/", "a b", None),
        ("0.png 1.png 2.png a/ b/", "top", "top/a, top/b"),
        ("a/ stack/", "top", "top/a"),
        ("0.png 1.png clip.npy", "top", "top/clip.npy"),
        ("images/a.png masks/a.png b/", "a", "top/b"),
    ],
)
def test_one_rule_finds_a_folders_scenes_and_says_what_it_left_out(
    command, layout, scenes, left_out
):
    for name in layout.split():
        path = Path("top", name)
        if name.endswith("/"):
            save_slices(path, SLICES[:2])
        elif path.suffix == ".npy":
            np.save(path, SLICES)
        else:
            save(path, IMAGE)
    Path("top/notes").mkdir()
    outcome = command("predict", "top", "--json", "-o", "out")
    assert [line["scene"] for line in outcome.lines] == scenes.split()
    said = [line for line in outcome.err.splitlines() if "Left out" in line]
    assert said == (
        [f"Left out, as no part of a scene: {left_out}; name it to use it"] if left_out else []
    )


def test_photograph_under_a_deleted_masks_name_is_a_photograph(command):
    for name in "ab":
        save(Path(f"photos/{name}.jpg"), IMAGE)
    command("predict", "--data", "photos", "-o", "photos")
    Path("photos/a.jpg").unlink()
    save(Path("photos/a.png"), IMAGE)
    assert [entry.image.name for entry in sanet.open_dataset("photos")] == ["a.png", "b.jpg"]


def test_wildcard_passes_over_sidecars_and_the_masks_of_culled_photographs(command):
    for name in "ab":
        save(Path(f"photos/{name}.jpg"), IMAGE)
    command("predict", *wildcard("photos"), "--cutout", "-o", "photos")
    Path("photos/a.jpg").unlink()
    Path("photos/b.xmp").write_text("<rating/>")
    shutil.copy("photos/b.png", "photos/b.png_original")
    outcome = command("predict", *wildcard("photos"), "--json", "-o", "photos")
    assert [line["scene"] for line in outcome.lines] == ["b"]
    outcome = command("predict", "photos/b.jpg", "photos/a.cutout.png", "--json", "-o", "out")
    assert [line["scene"] for line in outcome.lines] == ["b", "a.cutout"]


def test_output_folder_is_no_scene_when_it_is_empty_or_holds_a_users_copy(command):
    save_slices(Path("day/a"), SLICES)
    save(Path("day/lunch.jpg"), IMAGE)
    Path("day/out").mkdir()
    command("fuse", "day/a", "day/out", "-o", "day/out")
    save(Path("day/out/a-final.jpg"), read("day/out/a.png"))
    assert "lunch: is one photograph" in command("fuse", "day", "-o", "day/out").err
    assert visible("day/out").keys() == {"a.png", "a-final.jpg"}


def test_output_folder_that_holds_sweeps_keeps_them(command):
    save_slices(Path("monday/a"), SLICES)
    save_slices(Path("tuesday/b"), SLICES)
    for _ in range(2):
        assert command("fuse", "monday", "tuesday", "-o", "monday").err.count("Fused") == 2


def test_retouched_results_without_records_do_not_hide_the_others(command):
    for seed, name in enumerate("abc"):
        save_slices(Path("day", name), scene(seed, slices=4)[2])
    command("fuse", "day", "-o", "fused", "--aligned", "aligned")
    for folder in ("fused", "aligned/a"):
        shutil.rmtree(f"{folder}/.sanet")
    for name in ("fused/a.png", "aligned/a/000.png", "aligned/a/002.png", "aligned/a/003.png"):
        save(Path(name), read(name))
    assert len(sanet.open_dataset("fused")) == 3
    assert len(sanet.open_scene("aligned/a").stack) == 4


@pytest.mark.parametrize("kind", ["fusion", "cutout"])
def test_results_are_a_data_sets_images_where_their_user_puts_them(command, kind):
    for name in "ab":
        save_slices(Path("day", name), SLICES)
        save(Path(f"set/masks/{name}.png"), MASK)
    command("predict", "day", "--background", "white", "-o", "out")
    command("fuse", "day", "-o", "out")
    Path("set/images").mkdir()
    for name in "ab":
        shutil.copy(f"out/{name}.{kind}.png", f"set/images/{name}.png")
    outcome = command("predict", "set", "--json", "-o", "masks")
    assert [line["scene"] for line in outcome.lines] == ["a", "b"]


def test_simulated_set_is_read_only_if_it_is_named_or_placed(command):
    write_dataset(Path("data/real"), 2)
    command("simulate", "data/real", "--slices", 2, "-o", "data/simulated")
    assert sanet.open_dataset("data").name == "real"
    assert len(sanet.open_dataset("data/simulated")) == 2
    arguments = "predict", "--data", "data/simulated", "-o", "data/simulated/masks"
    assert "lies in the input folder" in command(*arguments, status=1).err
    Path("data/simulated").rename("data/train")
    assert sanet.open_dataset("data", "train").notes == ("simulated stacks",)


def test_predictions_are_no_truth_until_they_are_corrected_or_named(command):
    write_dataset(Path("set"), 2)
    shutil.rmtree("set/masks")
    arguments = "predict", "--data", "set", "--cutout", "-o", "set/masks"
    for _ in range(2):
        command(*arguments)
    paint("set/masks/1.png")
    command(*arguments, "--skip-existing")
    assert [bool(entry.mask) for entry in sanet.open_dataset("set")] == [False, True]
    named = sanet.open_dataset("set", folders=sanet.Folders(masks=Path("masks")))
    named.require_masks()
    assert not named.stray_masks
    assert named.notes == ("2 of the masks began as sanet's predictions",)


def test_masks_beside_fusions_are_scored_and_not_the_fusions(command):
    write_dataset(Path("set"), 2)
    command("fuse", "set", "-o", "out")
    assert (
        "has no map"
        in command("evaluate", "--pred", "out", "--data", "set", "-o", "a.json", status=1).err
    )
    for folder in ("out", "alone"):
        command("predict", "--data", "set", "-o", folder)
    shared, alone = (sanet.evaluate_maps(folder, "set/masks") for folder in ("out", "alone"))
    assert shared.scores == alone.scores
