"""Start the viewer, and end it cleanly."""

import mimetypes
import secrets
import socket
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import platformdirs
import uvicorn

from sanet.batch.discovery import find_jobs
from sanet.batch.jobs import Reading, make_dataset_jobs
from sanet.datasets import open_dataset
from sanet.errors import SanetError
from sanet.inference.model import Model, load
from sanet.io.writing import require_outside
from sanet.progress import log
from sanet.viewer.app import Viewer, build_app
from sanet.viewer.guard import Guard

HOST, USUAL_PORT = "127.0.0.1", 8765


def view(
    paths: Sequence[str | Path] = (),
    *,
    data: str | Path | None = None,
    reading: Reading | None = None,
    model: Model | None = None,
    output: str | Path = "sanet-export",
    workspace: str | Path | None = None,
    port: int | None = None,
    browser: bool = True,
) -> None:
    """Print the viewer's address, and serve it until Ctrl-C.

    Parameters
    ----------
    paths : sequence of str or Path
        Scenes, folders of scenes, or data sets.
    data : str or Path, optional
        A folder of single photographs.
    reading : Reading, optional
    model : Model, optional
        The default model, unless another is given.
    output : str or Path
        The folder that the page offers to export to.
    workspace : str or Path, optional
        Where edits and dropped files are kept; by default in the user's data folder.
    port : int, optional
        By default 8765, or any free one if that is busy.
    browser : bool
        Whether to open the address in a browser.

    Raises
    ------
    SanetError
        If a path does not exist, or the `port` is busy.

    Examples
    --------
    >>> sanet.view(["sweep/"], workspace="edits", browser=False)
    http://127.0.0.1:.../
    """
    reading = reading or Reading()
    for path in paths:
        if not Path(path).exists():
            raise SanetError(f"{path}: no such file or folder", "check the path")
    jobs = find_jobs(list(map(Path, paths)), reading, [Path(output)])
    jobs += make_dataset_jobs(open_dataset(data), reading) if data else []
    folder = Path(workspace or platformdirs.user_data_path("sanet", False) / "viewer").absolute()
    require_outside([folder], (each for job in jobs for each in job.folders))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    with (
        _listen(port) as listener,
        closing(Viewer(jobs, model or load(), folder, Path(output))) as viewer,
    ):
        port, token = listener.getsockname()[1], secrets.token_urlsafe(18)
        address = f"http://{HOST}:{port}/{token}/"
        print(address, flush=True)
        log.info("Open this address in a browser. Ctrl-C ends the viewer; edits are kept.")
        if browser:  # a browser in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        with suppress(KeyboardInterrupt):
            _Server(Guard(build_app(viewer), port, token), viewer).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, app: Guard, viewer: Viewer) -> None:
        quiet: dict[str, Any] = {"log_config": None, "log_level": "critical"}
        super().__init__(
            uvicorn.Config(app, lifespan="off", ws="none", timeout_graceful_shutdown=5, **quiet)
        )
        self.viewer = viewer

    def handle_exit(self, *arguments: Any) -> None:
        for task in self.viewer.tasks:
            task.cancelled = True
        super().handle_exit(*arguments)


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError:
        if port is None:
            return socket.create_server((HOST, 0))
        raise SanetError(f"port {port} is busy or not allowed", "choose another") from None
