"""Whatever happens in whatever order, a user's bytes stay and a resume equals a fresh run."""

import io
import shutil
import tempfile
from contextlib import redirect_stderr, suppress
from pathlib import Path

import pytest
from disk import Killed, failing, paint, visible
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from scenes import read, save, save_slices, scene

from sanet.cli.main import main

SWEEPS = [scene(seed, slices=count)[2] for seed, count in enumerate([3, 2, 4, 3, 2])]
OPTIONS = {
    "fuse": ["--crop", "--frames 0:1", "--depth {}", "--aligned {}/slices"],
    "predict": ["--model large", "--frames 0:1", "--autofocus", "--cutout", "--background red"],
}
commands = st.sampled_from(list(OPTIONS)).flatmap(
    lambda verb: st.tuples(st.just(verb), st.lists(st.sampled_from(OPTIONS[verb]), unique=True))
)


def short_name(name):
    """NAME.mask.png and NAME.fusion.png are NAME.png by another name."""
    return name.replace(".mask", "").replace(".fusion", "")


class Batches(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp(dir="."))
        self.last = None
        self.theirs = {}
        """What the user wrote in out/, by name."""
        for name, slices in zip("ab", SWEEPS, strict=False):
            save_slices(self.root / "day" / name, slices)
        self.inputs = visible(self.root / "day")

    def teardown(self):
        shutil.rmtree(self.root)

    def run(self, command, folder="out", *more):
        verb, options = command
        words = " ".join([*options, "-o {}", *more]).replace("{}", str(self.root / folder)).split()
        self.said = io.StringIO()
        with pytest.raises(SystemExit) as stopped, redirect_stderr(self.said):
            main([verb, str(self.root / "day"), *words])
        return stopped.value.code or 0

    def refused_for_a_users_file(self):
        (line,) = self.said.getvalue().splitlines()
        return any(line.startswith(f"error: {self.root}/out/{name}: ") for name in self.theirs)

    @initialize(command=commands)
    def begin(self, command):
        assert self.run(command) == 0
        self.last = command

    @rule(command=commands, skip=st.booleans())
    def start(self, command, skip):
        self.last = command
        status = self.run(command, "out", *["--skip-existing"] * skip)
        assert status == 0 or self.refused_for_a_users_file()

    @rule(
        command=commands,
        step=st.integers(0, 40),
        fault=st.sampled_from(["ctrl-c", "full disk", "kill"]),
    )
    def interrupt(self, command, step, fault):
        self.last = command
        with failing(step, fault), suppress(Killed):
            self.run(command, "out", *["--skip-existing"] * bool(self.theirs))

    @precondition(lambda self: visible(self.root / "out"))
    @rule(choice=st.integers(0, 99), keeps_tag=st.booleans())
    def edit(self, choice, keeps_tag):
        names = sorted(visible(self.root / "out"))
        name = names[choice % len(names)]
        path = self.root / "out" / name
        paint(path, choice) if keeps_tag else save(path, read(path) // 2)
        self.theirs[name] = path.read_bytes()

    @rule(name=st.sampled_from(["a.png", "b.cutout.png", "slices/a/001.png", "slices/b/009.png"]))
    def add_own_file(self, name):
        self.theirs[name] = save(self.root / "out" / name, SWEEPS[0][0] // 3).read_bytes()

    @precondition(lambda self: visible(self.root / "out"))
    @rule(choice=st.integers(0, 99))
    def delete(self, choice):
        names = sorted(visible(self.root / "out"))
        name = names[choice % len(names)]
        (self.root / "out" / name).unlink()
        self.theirs.pop(name, None)

    @rule(name=st.sampled_from("ab"), sweep=st.integers(0, len(SWEEPS) - 1))
    def shoot_again(self, name, sweep):
        shutil.rmtree(self.root / "day" / name)
        save_slices(self.root / "day" / name, SWEEPS[sweep])
        self.inputs = visible(self.root / "day")

    @rule()
    def resume(self):
        before = visible(self.root / "out")
        if self.run(self.last, "out", "--skip-existing") != 0:
            assert self.refused_for_a_users_file()
            assert visible(self.root / "out") == before
            return
        assert self.run(self.last, "fresh") == 0
        fresh, out = visible(self.root / "fresh"), visible(self.root / "out")
        shutil.rmtree(self.root / "fresh")
        for name, content in fresh.items():
            namesakes = [each for each in out if short_name(each) == name]
            assert any(out[each] == content or each in self.theirs for each in namesakes), name
        if any(name.startswith("slices") for name in fresh):
            surplus = {name for name in out if name.startswith("slices")} - fresh.keys()
            assert surplus <= self.theirs.keys()
        Batches.compared += 1

    @invariant()
    def users_bytes_are_there(self):
        assert visible(self.root / "out").items() >= self.theirs.items()
        assert visible(self.root / "day") == self.inputs


def test_nothing_is_lost_and_a_finished_resume_equals_a_fresh_run(command, quick_model):
    Batches.compared = 0
    run_state_machine_as_test(Batches, settings=settings(max_examples=30, stateful_step_count=12))
    assert Batches.compared > 15
