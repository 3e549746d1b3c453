"""A file is replaced only if it is our own result of this kind and scene, as we wrote it."""

import errno
import hashlib
import json
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from disk import Killed, contents, failing, paint, visible
from PIL import Image
from PIL.ExifTags import Base
from programs import program
from scenes import read, save, save_slices, scene, write_dataset

import sanet
from sanet.capture.capture import Capture
from sanet.cli.main import main

IMAGE, MASK, SLICES = scene()

pytestmark = pytest.mark.usefixtures("quick_model")


@pytest.fixture(autouse=True)
def day(tmp_path):
    for seed, name in enumerate("ab"):
        save_slices(tmp_path / "day" / name, scene(seed)[2])


def run_program(name, *arguments):
    subprocess.run([program(name), *map(str, arguments)], check=True, capture_output=True)


EDITORS = {
    "ImageMagick": lambda path: run_program("convert", path, "-draw", "point 1,1", path),
    "exiftool": lambda path: run_program(
        "exiftool", "-overwrite_original", "-P", "-XMP:Subject=fly", path
    ),
    "Pillow": lambda path: save(path, read(path) // 2, exif=_exif_of(path)),
}


def _exif_of(path):
    with Image.open(path) as image:
        exif = Image.Exif()
        exif[Base.Software] = image.info.get("Software") or image.getexif()[Base.Software]
        return exif


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("editor", EDITORS)
def test_result_that_has_changed_is_its_users(command, refusal, editor, suffix):
    result = Path(f"sharp{suffix}")
    arguments = "fuse", "day/a", "-o", result
    command(*arguments)
    ours = result.read_bytes()
    EDITORS[editor](result)
    before = contents()
    assert before[result] != ours
    assert "has changed since sanet wrote it" in refusal(*arguments)
    assert "Kept with your edits" in command(*arguments, "--skip-existing").err
    assert contents() == before
    command(*arguments, "--overwrite")
    assert result.read_bytes() == ours


@pytest.mark.parametrize(
    ("order", "names"),
    [("fuse predict", ["{}.png", "{}.mask.png"]), ("predict fuse", ["{}.fusion.png", "{}.png"])],
)
def test_fusions_and_masks_share_a_folder(command, order, names):
    command("fuse", "day", "-o", "fuse")
    command("predict", "day", "-o", "predict")
    expected = {
        form.format(name): Path(folder, f"{name}.png").read_bytes()
        for folder, form in zip(("fuse", "predict"), names, strict=True)
        for name in "ab"
    }
    for options in ((), ("--overwrite",)):
        for verb in order.split():
            command(verb, "day/a", "day/b", "-o", "out", *options)
        assert visible("out") == expected


def test_named_file_of_another_kind_is_kept(command, refusal):
    command("fuse", "day/a", "-o", "a.png")
    assert "another kind of result (fusion)" in refusal("predict", "day/a", "-o", "a.png")


def test_in_a_folder_only_the_same_scene_replaces_a_result(command, refusal):
    save_slices(Path("tuesday/a"), scene(5)[2])
    command("fuse", "day/a", "-o", "out/")
    before = contents()
    for options in ((), ("--skip-existing",)):
        assert "another scene" in refusal("fuse", "tuesday/a", "-o", "out/", *options)
    assert contents() == before
    command("fuse", "tuesday/a", "-o", "out/a.png")
    assert contents() != before


def test_scene_is_the_same_when_it_is_shot_again_or_moved(command):
    command("fuse", "day/a", "-o", "out")
    save_slices(Path("day/a"), scene(5)[2])
    command("fuse", "day/a", "-o", "out")
    Path("day").rename("monday")
    Path("out").rename("monday/fused")
    command("fuse", "monday/a", "-o", "monday/fused", "--reference", 0)


def test_neither_a_picture_nor_its_record_names_a_path(command, tmp_path):
    save(Path("secret/beach.png"), IMAGE)
    command("predict", "day/a", "--background", "secret/beach.png", "--autofocus", "-o", "out")
    for content in contents("out").values():
        for private in (tmp_path.name, "secret", "beach", "day/"):
            assert private.encode() not in content


def test_corrected_mask_of_a_simulation_is_kept(command, refusal):
    arguments = "simulate", write_dataset(Path("set"), 2), "--slices", 2, "-o", "simulated"
    command(*arguments)
    command(*arguments)
    paint("simulated/masks/1.png")
    before = visible("simulated")
    assert "1.png: has changed" in refusal(*arguments)
    shutil.rmtree("simulated/stacks/1")
    command(*arguments, "--skip-existing")
    assert visible("simulated") == before


def test_aligned_slices_replace_only_their_own_set(command, refusal):
    command("fuse", "day/b", "-o", "aligned/500.png")
    save(Path("aligned/600.png"), IMAGE)
    others = visible("aligned")
    arguments = "fuse", "day/a", "-o", "sharp.png", "--aligned", "aligned"
    command(*arguments)
    command(*arguments, "--frames", "0:1", "--overwrite")
    assert visible("aligned").keys() == {"000.png", "001.png", *others}
    assert visible("aligned").items() > others.items()
    assert "another scene" in refusal("fuse", "day/b", "-o", "sharp.png", "--aligned", "aligned")


def test_edited_slice_is_neither_deleted_nor_mixed_with_new_ones(command, refusal):
    arguments = "fuse", "day/a", "-o", "out/sharp.png", "--aligned", "out/slices"
    command(*arguments)
    paint("out/slices/004.png")
    before = contents()
    command(*arguments, "--skip-existing")
    for options in ((), ("--skip-existing",)):
        assert "004.png: has changed" in refusal(*arguments, "--frames", "0:1", *options)
    assert contents() == before


@pytest.mark.parametrize("fault", ["full disk", "ctrl-c", "kill"])
def test_set_changes_whole_or_not_at_all_wherever_it_is_stopped(command, fault):
    def arguments(scene, folder):
        return ["fuse", scene, "-o", f"{folder}/sharp.png", "--aligned", f"{folder}/slices"]

    save_slices(Path("sweep"), SLICES[:3])
    command(*arguments("sweep", "old"))
    shutil.rmtree("sweep")
    save_slices(Path("sweep"), scene(5)[2][:2])
    shutil.copytree("old", "new")
    with failing(1000, fault) as steps:
        command(*arguments("sweep", "new"))
    old, new = visible("old"), visible("new")
    assert (len(old), len(new)) == (4, 3)
    for step in range(len(steps)):
        shutil.copytree("old", folder := f"stopped-{step}")
        with failing(step, fault), suppress(SystemExit, Killed):
            main(arguments("sweep", folder))
        found = visible(folder)
        if fault == "kill":
            assert found.items() <= old.items() or found.items() <= new.items()
        else:
            assert found in (old, new)
        command(*arguments("sweep", folder), "--skip-existing")
        assert visible(folder) == new
        assert not list(Path(folder).rglob(".unfinished-*"))


def test_old_files_survive_a_drive_that_stops_renaming(command, monkeypatch):
    arguments = "fuse", "day/a", "-o", "out/sharp.png", "--aligned", "out"
    command(*arguments)
    old, rename, allowed = visible("out"), Path.replace, iter(range(4))

    def rename_for_a_while(source, target):
        if next(allowed, None) is None:
            raise OSError(errno.EIO, "Input/output error")
        rename(source, target)

    monkeypatch.setattr(Path, "replace", rename_for_a_while)
    command(*arguments, "--frames", "0:1", status=1)
    assert set(contents("out").values()) > set(old.values())


@pytest.mark.parametrize("earlier_run", [False, True])
def test_users_file_that_appears_during_the_work_is_kept(command, monkeypatch, earlier_run):
    if earlier_run:
        command("fuse", "day", "-o", "out")
    begin = Capture.__init__

    def meanwhile(capture, *arguments, **options):
        save(Path("out/a.png"), MASK)
        begin(capture, *arguments, **options)

    monkeypatch.setattr(Capture, "__init__", meanwhile)
    said = command("fuse", "day", "--depth", "depth", "-o", "out", status=1).err
    assert "error: out/a.png" in said
    assert (read("out/a.png") == MASK).all()
    assert list(visible("depth")) == ["b.png"]


def test_read_only_result_is_kept_and_a_replaced_one_keeps_its_mode(command, refusal):
    command("fuse", "day", "-o", "out")
    Path("out/a.png").chmod(0o444)
    Path("out/b.png").chmod(0o600)
    before = visible("out")
    assert "a.png: is read-only" in refusal("fuse", "day", "--frames", "0:1", "-o", "out")
    assert visible("out") == before
    command("fuse", "day", "--frames", "0:1", "-o", "out", "--overwrite")
    assert not visible("out").items() & before.items()
    assert [Path(f"out/{name}.png").stat().st_mode & 0o777 for name in "ab"] == [0o444, 0o600]


def test_link_under_a_results_name_is_kept(refusal):
    Path("sharp.png").symlink_to("elsewhere.png")
    assert "is a link" in refusal("fuse", "day/a", "-o", "sharp.png")


@pytest.mark.parametrize(
    "arguments",
    [
        "fuse day/a -o result.psd",
        "fuse day/a -o result.webp",
        "predict day/a -o result.pgn",
        "fuse day/a -o out --depth result.exr",
        "fuse day/a -o out --slice-map result.npy",
    ],
)
def test_unknown_format_is_an_error_that_lists_the_formats(refusal, arguments):
    assert ".png or .tif or .tiff" in refusal(*arguments.split())
    assert os.listdir() == ["day"]


@pytest.mark.parametrize(
    "arguments", ["fuse day/a -o a.png --aligned b.tif", "refocus day/a -o b.tif"]
)
def test_folder_is_not_made_under_a_files_name(refusal, arguments):
    assert "b.tif: is named as a file" in refusal(*arguments.split())


@pytest.mark.parametrize("folder", ["fused.old/", "fused.v2", "2026.05.01"])
def test_folders_name_may_hold_a_dot(command, folder):
    command("fuse", "day", "-o", folder)
    assert visible(folder).keys() == {"a.png", "b.png"}


def test_drive_that_numbers_every_file_0(command, refusal, monkeypatch):
    stat = Path.stat

    def without_number(path, **options):
        status = stat(path, **options)
        times = {name: getattr(status, name) for name in ("st_mtime_ns", "st_ctime_ns")}
        return os.stat_result((status[0], 0, *status[2:]), times)

    monkeypatch.setattr(Path, "stat", without_number)
    for _ in range(2):
        command("fuse", "day", "-o", "out")
    save(Path("a.png"), IMAGE)
    assert "also an input" in refusal("predict", "a.png", "--overwrite", "-o", "day/../a.png")


def test_result_of_0_3_0_is_kept_until_it_is_overwritten(command, refusal):
    command("fuse", "day", "-o", "out")
    shutil.rmtree("out/.sanet")  # that version wrote the same tag, and no record
    before = contents()
    for options in ((), ("--skip-existing",)):
        assert "earlier sanet" in refusal("fuse", "day", "-o", "out", *options)
    assert contents() == before
    command("predict", "day", "-o", "out", "--overwrite")
    assert contents().items() > before.items()
    command("fuse", "day", "-o", "out", "--overwrite")
    command("fuse", "day", "-o", "out")


def test_report_of_0_3_0_is_known_by_its_digests(dataset, tmp_path):
    scores, folder = sanet.evaluate_maps(dataset / "masks", dataset / "masks"), tmp_path / "report"
    files = {"table.md": b"as written", "table.csv": b"as written"}
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    folder.mkdir()
    (folder / ".sanet-report.json").write_text(json.dumps({"format": 1, "files": digests}))
    (folder / "table.md").write_bytes(b"as written")
    (folder / "table.csv").write_bytes(b"edited")
    with pytest.raises(sanet.SanetError, match=r"table\.csv: has changed"):
        sanet.report([scores], folder)
    (folder / "table.csv").unlink()
    sanet.report([scores], folder)
    assert "MAE" in (folder / "table.md").read_text()


@pytest.mark.parametrize(
    ("record", "cause"),
    [("", "lost its record"), ("[1]", "lost its record"), ('{"format": 2}', "later sanet")],
)
def test_result_with_an_unreadable_record_is_kept(command, refusal, record, cause):
    command("fuse", "day/a", "-o", "out")
    Path("out/.sanet/a.png.record").write_text(record)
    assert cause in refusal("fuse", "day/a", "-o", "out")


def test_edited_score_file_is_kept(dataset, tmp_path):
    scores, path = sanet.evaluate_maps(dataset / "masks", dataset / "masks"), tmp_path / "a.json"
    scores.save(path)
    scores.save(path)
    path.write_text(path.read_text().replace('"method": "masks"', '"method": "Mine"'))
    with pytest.raises(sanet.SanetError, match="has changed"):
        scores.save(path)
    assert sanet.ScoreFile.load(path).method == "Mine"


def test_comparison_replaces_its_score_files_as_a_set(dataset, tmp_path):
    def scores(method):
        return sanet.evaluate_maps(dataset / "masks", dataset / "masks", method=method)

    sanet.report([scores("B")], tmp_path / "report", keep_scores=True)
    scores("Mine").save(tmp_path / "report/scores/mine.json")
    sanet.report([scores("A"), scores("B")], tmp_path / "report", keep_scores=True)
    names = {"1-A-shapes.json", "2-B-shapes.json", "mine.json"}
    assert visible(tmp_path / "report/scores").keys() == names


def test_longest_name_has_a_record_too(command):
    for _ in range(2):
        command("fuse", "day/a", "-o", f"{'n' * 251}.png")
