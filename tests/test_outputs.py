"""Nothing of the user's is lost, and a command that cannot finish says so."""

import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from disk import contents
from PIL import Image
from scenes import read, save, save_slices, scene, texture

import sanet
from sanet.cli.main import app
from sanet.errors import Remedy, describe_error, options_at_hand
from sanet.inference.session import Session

IMAGE, MASK, SLICES = scene()


def program(*arguments):
    return [sys.executable, "-m", "sanet", *map(str, arguments)]


@pytest.mark.parametrize(
    ("arguments", "theirs"),
    [
        ("predict --data set/images -o set/masks", "set/masks/1.png"),
        ("predict set/images/1.png --cutout -o out", "out/1.cutout.png"),
        ("fuse set/stacks/1 -o a.tif", "a.tif"),
        ("fuse set/stacks/1 --depth a.png -o b.png", "a.png"),
        ("fuse set/stacks/1 --aligned out -o b.png", "out/002.png"),
        ("evaluate --data set -o a.json", "a.json"),
        ("evaluate --data set -o a.json", "a-maps/2.png"),
        ("report scores.json -o out", "out/table.tex"),
        ("demo -o out", "out/motorcycle/stack/3.jpg"),
    ],
)
def test_users_file_needs_overwrite_and_ours_does_not(command, refusal, dataset, arguments, theirs):
    shutil.copytree(dataset, "set", ignore=shutil.ignore_patterns("[3-9].png", "[3-9]"))
    sanet.evaluate_maps("set/masks", "set/masks").save("scores.json")
    path = Path(theirs)
    if path.suffix in (".json", ".tex"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    else:
        save(path, MASK)
    before = contents()
    assert "--overwrite" in refusal(*arguments.split())
    assert contents() == before
    command(*arguments.split(), "--overwrite")
    assert path.read_bytes() != before[path]
    command(*arguments.split())


def test_result_that_its_user_edited_is_theirs(command, refusal, dataset):
    command("predict", dataset / "images/1.png", "-o", "out")
    save(Path("out/1.png"), read("out/1.png") // 2)
    assert "--overwrite" in refusal("predict", dataset / "images/1.png", "-o", "out")
    sanet.report([scores := sanet.evaluate_maps(dataset / "masks", dataset / "masks")], "report")
    with Path("report/table.md").open("a") as table:
        table.write("My remark")
    with pytest.raises(sanet.SanetError, match=r"table\.md"):
        sanet.report([scores], "report")


def test_overwrite_never_replaces_an_input(refusal):
    save(Path("a.png"), IMAGE)
    assert "also an input" in refusal("predict", "a.png", "--overwrite", "-o", "a.png")


def test_disk_that_fills_in_the_last_block(command, tmp_path):
    save_slices(tmp_path / "sweep", SLICES)
    command("fuse", "sweep", "-o", "whole.jpg")
    room = Path("whole.jpg").stat().st_size - 10
    before = contents()
    done = subprocess.run(
        program("fuse", "sweep", "-o", "cut.jpg"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (
        1,
        "error: cut.jpg: File too large; free some space\n",
    )
    assert contents() == before


def test_json_reaches_its_file_while_a_terminal_shows_the_bar(dataset, tmp_path):
    watcher, terminal = os.openpty()
    scenes = [dataset / f"stacks/{number}" for number in range(2)]
    arguments = program("predict", *scenes, "--json", "-o", tmp_path)
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as run:
        os.close(terminal)
        shown = b""
        while b"Wrote" not in shown:
            shown += os.read(watcher, 4096)
        assert len(run.stdout.readlines()) == 2
    os.close(watcher)
    assert b"Predicting" in shown


def test_failed_evaluation_leaves_the_earlier_result_whole(command, refusal, dataset):
    shutil.copytree(dataset, "set", ignore=shutil.ignore_patterns("[5-9].png", "[5-9]"))
    command("evaluate", "--data", "set", "-o", "out/scores.json")
    before = contents("out")
    Path("set/masks/3.png").write_bytes(b"broken")
    assert "3.png" in refusal(
        "evaluate", "--data", "set", "--without-stack", "-o", "out/scores.json"
    )
    assert contents("out") == before


def failing_once(monkeypatch, error):
    predict, calls = Session.predict, iter([None, error])

    def sometimes(session, **prompt):
        if fault := next(calls, None):
            raise fault
        return predict(session, **prompt)

    monkeypatch.setattr(Session, "predict", sometimes)


def test_ctrl_c_says_what_is_done_and_how_to_go_on(command, dataset, monkeypatch):
    failing_once(monkeypatch, KeyboardInterrupt)
    arguments = "predict", "--data", dataset / "images", "-o", "out"
    said = command(*arguments, status=130).err.removeprefix("0: no subject\n")
    assert said == "interrupted: 1 of 10 scenes are done; add --skip-existing to go on\n"
    assert "Wrote 9 masks" in command(*arguments, "--skip-existing").err


def test_no_exception_in_one_scene_ends_a_batch(command, dataset, monkeypatch):
    failing_once(monkeypatch, ZeroDivisionError("unforeseen"))
    scenes = [dataset / f"images/{number}.png" for number in range(3)]
    outcome = command("predict", *scenes, "-o", "out", status=1)
    assert "1: ZeroDivisionError (unforeseen)" in outcome.err
    assert sorted(path.name for path in Path("out").iterdir()) == [".sanet", "0.png", "2.png"]


def test_output_piped_in_a_windows_code_page(tmp_path):
    save(tmp_path / "焦点/images/a.png", IMAGE)
    save(tmp_path / "焦点/masks/a.png", MASK)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(program("check", tmp_path / "焦点"), env=environment, capture_output=True)
    assert (done.returncode, done.stdout[:12]) == (0, rb"\u7126\u70b9")


def test_wildcards_are_expanded_on_windows(command, tmp_path, monkeypatch):
    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    for name in "ab":
        save_slices(tmp_path / f"sweep-{name}", SLICES)
    monkeypatch.setattr("typer.core.os", Windows())
    command("fuse", "sweep-*", "-o", "out")
    assert len(list(Path("out").glob("[!.]*"))) == 2


@pytest.mark.parametrize(
    "arguments",
    [
        "fuse album",
        "fuse bare",
        "fuse twins",
        "refocus shelf",
        "refocus takes",
        "predict album",
        "predict --data shelf",
        "simulate shelf",
        "simulate unmasked",
        "ablate --recipe tiny --test unmasked --data unmasked",
        "ablate --recipe tiny --test shelf --data shelf",
    ],
)
def test_remedies_name_only_the_commands_own_options(refusal, tmp_path, arguments):
    save_slices(tmp_path / "album", [texture(seed) for seed in range(3)])
    save_slices(tmp_path / "shelf/inner", SLICES)
    for name in ("twins/all_in_focus.png", "twins/all_in_focus.jpg", "unmasked/images/a.png"):
        save(tmp_path / name, IMAGE)
    (tmp_path / "bare/inner").mkdir(parents=True)
    for take in range(2):
        save_slices(tmp_path / "takes", scene(take)[2], f"{take}_{{}}.png")
    line = refusal(*arguments.split(), "-o", "out")
    parameters = typer.main.get_command(app).commands[arguments.split()[0]].params
    assert "; " in line
    assert set(re.findall(r"--[a-z-]+", line)) <= {name for p in parameters for name in p.opts}


def test_remedy_stays_where_its_option_is():
    error = sanet.SanetError(
        "a: is odd", "mend it", Remedy("use", "--this"), Remedy("use", "--that")
    )
    token = options_at_hand.set({"--that"})
    assert describe_error(error) == "a: is odd; mend it; or use --that"
    options_at_hand.reset(token)


def test_interrupted_write_keeps_the_earlier_file(command, monkeypatch):
    def interrupted(path, content):
        path.touch()
        raise KeyboardInterrupt

    save(Path("a.png"), Image.fromarray(IMAGE))
    command("predict", "a.png", "-o", "masks")
    before = contents()
    monkeypatch.setattr(Path, "write_bytes", interrupted)
    command("predict", "a.png", "-o", "masks", status=130)
    assert contents() == before
