"""What schedulers, full disks and bad files do to a run."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

import sanet
from sanet.nn import devices
from sanet.training.monitor import Monitor

SMALL = ["--set", "model.input_size=32", "--set", "model.variant=image-only"]
ONE_TASK = {
    "SLURM_NTASKS": "1",
    "SLURM_JOB_NAME": "train",
    "SLURM_JOB_ID": "1",
    "SLURM_PROCID": "0",
}


def test_terminated_job_saves_and_holds_its_run_until_then(refusal, dataset, tmp_path):
    settings = "--set", "epochs=50", "--set", "batch_size=4"
    arguments = "train", "tiny", *SMALL, *settings, "--data", dataset, "-o", "run"
    with subprocess.Popen(
        [sys.executable, "-m", "sanet", *arguments, "--devices", "2", "--device", "cpu"],
        env=os.environ | ONE_TASK,
        stderr=subprocess.PIPE,
        text=True,
    ) as job:
        try:
            while not Path("run/log.csv").exists():
                assert job.poll() is None, job.stderr.read()
                time.sleep(0.05)
            assert "another process is training" in refusal(*arguments)
        finally:
            job.terminate()
        said = job.stderr.read().splitlines()[-1]
    progress = torch.load("run/checkpoint.pt")["progress"]
    assert job.returncode == 1
    assert (
        f"epoch {progress['epoch'] + 1}, after step {progress['batch']}; the same command" in said
    )
    assert not Path("run/model.safetensors").exists()
    assert b"\r\r" not in Path("run/log.csv").read_bytes()


@pytest.mark.parametrize("number", [signal.SIGUSR1, signal.SIGTERM, signal.SIGINT])
def test_signal_publishes_nothing_and_the_run_resumes(command, dataset, monkeypatch, number):
    for name, value in ONE_TASK.items():
        monkeypatch.setenv(name, value)
    arguments = "train", "tiny", *SMALL, "--data", dataset, "-o", "run"
    with monkeypatch.context() as during:
        during.setattr(Monitor, "note_step", lambda *_: signal.raise_signal(number))
        assert "after step 1; the same command resumes" in command(*arguments, status=1).err
    assert not Path("run/model.safetensors").exists()
    assert "Resuming in epoch 1, after step 1" in command(*arguments).err
    assert Path("run/model.safetensors").exists()


def test_signal_to_the_whole_job_spares_its_loaders(dataset, tmp_path):
    options = "--set", "epochs=50", "--workers", "1", "--data", dataset, "-o", tmp_path
    program = [sys.executable, "-m", "sanet", "train", "tiny", *SMALL, *options]
    with subprocess.Popen(
        program, stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as job:
        while "Epoch 1" not in job.stderr.readline():
            assert job.poll() is None
        os.killpg(job.pid, signal.SIGTERM)
        said = job.communicate(timeout=120)[1]
    assert job.returncode == 1
    assert "stopped and saved" in said
    assert "Traceback" not in said


def test_script_with_a_loader_ends_when_it_is_stopped_within_an_epoch(dataset, tmp_path):
    script = f"""
import signal, sanet
from sanet.training.monitor import Monitor
Monitor.note_step = lambda *_: signal.raise_signal(signal.SIGTERM)
recipe = sanet.load_recipe("tiny", {SMALL[1::2]})
sanet.train(recipe, [sanet.open_dataset({str(dataset)!r})], "run", sanet.Machine(workers=1))
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=120
    )
    assert "stopped and saved in epoch 1, after step 1" in done.stderr


def test_tasks_that_do_not_match_the_devices(refusal, dataset, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "3")
    line = refusal("train", "tiny", "--data", dataset, "--devices", 2, "-o", "run")
    assert "3 processes were started" in line
    assert not Path("run").exists()


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine on which CUDA fails")
def test_gpu_that_is_counted_but_unusable(refusal, dataset, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    devices.choose_device.cache_clear()
    assert devices.choose_device("auto").type != "cuda"
    assert "does not work" in refusal(
        "train", "tiny", "--data", dataset, "--device", "cuda", "-o", "run"
    )


def test_bad_file_in_a_loader_process_gives_one_line(command, dataset):
    shutil.copytree(dataset, "set")
    for path in Path("set/masks").iterdir():
        path.write_bytes(b"broken")
    said = command("train", "tiny", *SMALL, "--data", "set", "--workers", 1, "-o", "run", status=1)
    assert said.err.splitlines()[-1].endswith(
        ".png: is not an image; give a JPEG, PNG or TIFF file"
    )
    assert "Traceback" not in said.err


def test_documented_script_works_where_processes_are_spawned(dataset, tmp_path):
    manual = (Path(__file__).parents[1] / "docs/training.md").read_text(encoding="utf-8")
    script = manual.partition("```python\n")[2].partition("```")[0].replace("DATASET", str(dataset))
    script = script.replace(
        '["epochs=3"]', '["epochs=1", "model.input_size=32", "data.validation=0"]'
    )
    script = script.replace('"run")', '"run", sanet.Machine(workers=1))')
    spawning = "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n"
    (tmp_path / "mine.py").write_text(spawning + script)
    subprocess.run([sys.executable, "mine.py"], cwd=tmp_path, check=True)
    assert sanet.load(tmp_path / "run").card.name == "run"


def test_full_disk_names_the_checkpoint(command, dataset, monkeypatch):
    write = Path.write_bytes

    def until_full(path, content):
        if path.suffix == ".pt":
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(path, content)

    monkeypatch.setattr(Path, "write_bytes", until_full)
    said = command("train", "tiny", *SMALL, "--data", dataset, "-o", "run", status=1).err
    assert said.endswith("error: run/checkpoint.pt: No space left on device; free some space\n")
