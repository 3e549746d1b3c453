"""With --skip-existing, done means made from these inputs with these settings."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from disk import contents, paint, visible
from scenes import camera, read, save, save_slices, scene

import sanet
from sanet.batch.outputs import MaskOutputs

IMAGE, MASK, SLICES = scene()

pytestmark = pytest.mark.usefixtures("quick_model")


@pytest.fixture(autouse=True)
def day(tmp_path):
    for seed, name in enumerate("ab"):
        save_slices(tmp_path / "day" / name, scene(seed)[2])


@pytest.fixture
def resumed(command):
    """Resumes into out/, holds that to a fresh run, and returns how many scenes were skipped."""

    def run(*arguments):
        said = command(*(each.format("out") for each in arguments), "--skip-existing").err
        command(*(each.format("fresh") for each in arguments))
        assert visible("out") == visible("fresh")
        shutil.rmtree("fresh")
        return int(said.partition("Skipping ")[2].partition(" ")[0] or 0)

    return run


def test_interrupted_change_of_background_is_finished(command, resumed, monkeypatch):
    for seed in range(6):
        save(Path(f"photos/{seed}.png"), scene(seed)[0])
    arguments = "predict", "--data", "photos", "--background"
    command(*arguments, "white", "-o", "out")
    write = MaskOutputs.write

    def until_the_third(outputs, prediction, plan):
        if plan.job.name == "2":
            raise KeyboardInterrupt
        write(outputs, prediction, plan)

    with monkeypatch.context() as patched:
        patched.setattr(MaskOutputs, "write", until_the_third)
        assert "--skip-existing" in command(*arguments, "black", "-o", "out", status=130).err
    assert resumed(*arguments, "000000", "-o", "{}") == 2
    assert not any(read(f"out/{seed}.cutout.png")[0, 0].any() for seed in range(6))


@pytest.mark.parametrize(
    ("verb", "change"),
    [
        ("predict", "--model large"),
        ("predict", "--autofocus"),
        ("predict", "--frames 0:2"),
        ("fuse", "--aligned {}/slices"),
        ("fuse", "--depth {}"),
        ("fuse", "--no-align"),
        ("fuse", "--crop"),
        ("fuse", "--reference 0"),
        ("fuse", "--keep-gps"),
    ],
)
def test_new_setting_is_not_done(command, resumed, verb, change):
    command(verb, "day/a", "-o", "out")
    arguments = verb, "day/a", "-o", "{}", *change.split()
    assert resumed(*arguments) == 0
    assert "Skipping 1" in command(*(a.format("out") for a in arguments), "--skip-existing").err


def test_background_picture_counts_by_its_content(command, resumed):
    arguments = "predict", "day/a", "--background", "beach.png", "-o"
    save(Path("beach.png"), IMAGE)
    command(*arguments, "out")
    save(Path("beach.png"), IMAGE // 2)
    assert resumed(*arguments, "{}") == 0


def test_reshoot_is_not_done_though_its_sizes_and_dates_are_the_same(command, resumed):
    save_slices(Path("day/c"), SLICES, "{}.bmp")
    command("fuse", "day", "-o", "out")
    earlier = {path: path.stat() for path in Path("day/c").iterdir()}
    save_slices(Path("day/c"), scene(7)[2], "{}.bmp")
    for path, status in earlier.items():
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert path.stat().st_size == status.st_size
    assert resumed("fuse", "day", "-o", "{}") == 2


@pytest.mark.parametrize("earlier_run", [False, True])
@pytest.mark.parametrize("impostor", ["empty", "fusion", "photograph", "text", "torn"])
def test_other_file_under_the_masks_name_is_not_done(command, impostor, earlier_run):
    photograph = save(Path("a.png"), IMAGE)
    command("fuse", "day/a", "-o", "fusion.png")
    command("predict", photograph, "-o", "out" if earlier_run else "elsewhere")
    mask = Path("out" if earlier_run else "elsewhere", "a.png").read_bytes()
    sources = {"fusion": Path("fusion.png").read_bytes(), "photograph": photograph.read_bytes()}
    content = (sources | {"empty": b"", "text": b"words", "torn": mask[:-40]})[impostor]
    Path("out").mkdir(exist_ok=True)
    Path("out/a.png").write_bytes(content)
    has_room = impostor in ("empty", "fusion")
    said = command("predict", photograph, "-o", "out", "--skip-existing", status=1 - has_room).err
    assert ("Wrote 1 mask" if has_room else "error: out/a.png") in said
    assert (mask in visible("out").values()) == has_room
    assert impostor == "empty" or Path("out/a.png").read_bytes() == content


def test_edited_file_is_kept_while_the_rest_of_its_scene_is_redone(command):
    command("predict", "day/a", "--background", "white", "-o", "out")
    edited = paint("out/a.png")
    arguments = "predict", "day/a", "--background", "black", "--frames", "0:3", "-o", "out"
    outcome = command(*arguments, "--skip-existing", "--json")
    assert outcome.lines[0].items() > {"mask": "out/a.png", "cutout": "out/a.cutout.png"}.items()
    assert "Wrote 1 cut-out to out" in outcome.err
    assert "settings have changed since: out/a.png" in outcome.err
    assert Path("out/a.png").read_bytes() == edited
    assert not read("out/a.cutout.png")[0, 0].any()


def test_scene_that_rightly_has_no_sharp_slice_is_done(command, resumed):
    arguments = "predict", "day/a", "--autofocus", "-o"
    command(*arguments, "out")
    assert Path("out/a.autofocus.png").exists()
    save_slices(Path("day/a"), SLICES * 0 + 128)
    assert [resumed(*arguments, "{}") for _ in range(2)] == [0, 1]
    assert not Path("out/a.autofocus.png").exists()


def test_missing_slice_is_not_done(command, resumed):
    command("fuse", "day", "-o", "out", "--aligned", "out/slices")
    Path("out/slices/b/002.png").unlink()
    assert resumed("fuse", "day", "-o", "{}", "--aligned", "{}/slices") == 1


def refuse(*_):
    raise AssertionError("an input was read")


def test_moved_batch_is_done_and_is_read_only_once_more(command, monkeypatch):
    command("predict", "day", "--cutout", "-o", "day/out")
    shutil.copytree("day", "archive")
    shutil.rmtree("day")
    arguments = "predict", "archive", "--cutout", "-o", "archive/out", "--skip-existing"
    monkeypatch.setattr("sanet.io.samples.as_raster", refuse)
    assert "Skipping 2 of 2" in command(*arguments).err
    monkeypatch.setattr("sanet.results.sources._digest_input", refuse)
    assert "Skipping 2 of 2" in command(*arguments).err


def test_card_resumes_without_decoding_and_grows_without_redoing(command, monkeypatch):
    def shoot(take):
        for index, pixels in enumerate(scene(take)[2]):
            number = 5 * take + index
            save(Path(f"card/IMG_{number:04}.jpg"), pixels, exif=camera(60 * take + index))

    shoot(0)
    shoot(1)
    arguments = "fuse", "card", "--group", "auto", "-o", "out", "--skip-existing"
    command(*arguments)
    with monkeypatch.context() as patched:
        patched.setattr("sanet.io.samples.as_raster", refuse)
        assert "Skipping 2 of 2" in command(*arguments).err
    shoot(2)
    assert "Skipping 2 of 3" in command(*arguments).err


def test_killed_runs_leftovers_go_but_not_those_of_another_shard(command):
    program = (
        "import os, pathlib, signal, sys; from sanet.cli.main import main\n"
        "pathlib.Path.replace = lambda *_: os.kill(os.getpid(), signal.SIGKILL)\n"
        "main(sys.argv[1:])"
    )
    killed = subprocess.run([sys.executable, "-c", program, "fuse", "day", "-o", "out"])
    assert killed.returncode == -signal.SIGKILL
    leftovers = set(Path("out").glob(".unfinished-*"))
    assert leftovers
    command("fuse", "day", "-o", "out", "--shard", "1/2")
    assert set(Path("out").glob(".unfinished-*")) == leftovers
    command("fuse", "day", "-o", "out", "--skip-existing")
    assert sorted(os.listdir("out")) == [".sanet", "a.png", "b.png"]


def test_shard_finds_the_same_scenes_at_every_step_of_another(command, monkeypatch):
    for seed, name in enumerate("ab"):
        save(Path(f"photos/{name}.jpg"), scene(seed)[0])
    arguments = "predict", "--data", "photos", "--cutout", "-o", "photos"
    command(*arguments)
    listed, rename, found = sorted(Path("photos").glob("[!.]*")), Path.replace, set()

    def rename_and_look(source, target):
        rename(source, target)
        found.add(tuple(entry.name for entry in sanet.open_dataset("photos")))

    monkeypatch.setattr("sanet.datasets.pairing.list_images", lambda _: listed)
    monkeypatch.setattr(Path, "replace", rename_and_look)
    command(*arguments)
    assert found == {("a", "b")}


def test_shards_write_to_one_folder_at_once(command, resumed):
    for seed in range(2, 24):
        save_slices(Path(f"day/{seed}"), scene(seed)[2])
    arguments = [sys.executable, "-m", "sanet", "fuse", "day", "-o", "out", "--depth", "out"]
    shards = [subprocess.Popen([*arguments, "--shard", f"{number}/3"]) for number in range(3)]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    before = contents("out")
    assert resumed("fuse", "day", "-o", "{}", "--depth", "{}") == 24
    assert contents("out") == before
