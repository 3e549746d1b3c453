"""Other programs that tests drive, and the viewer as a user starts it."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from playwright.sync_api import sync_playwright


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on the PATH")
    return found


@contextmanager
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium", "google-chrome"))


@contextmanager
def viewer(folder, *arguments):
    """Gives the address of `sanet view`, which must then end cleanly at Ctrl-C."""
    options = ["--no-browser", "--workspace", folder / "workspace", "-o", folder / "export"]
    command = [sys.executable, "-m", "sanet", "view", *map(str, [*options, *arguments])]
    with subprocess.Popen(command, stdout=-1, stderr=-1, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:"), process.stderr.read()
            urlopen(address, timeout=60).close()  # once it answers, it heeds signals
            yield address
        finally:
            process.send_signal(signal.SIGINT)
            try:
                errors = process.communicate(timeout=60)[1]
            finally:
                process.kill()
    assert process.returncode == 0
    assert "Traceback" not in errors
