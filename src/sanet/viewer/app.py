"""The routes."""

import re
import secrets
from collections.abc import Awaitable, Callable
from functools import wraps
from inspect import iscoroutinefunction, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from sanet.batch.jobs import Job, Reading
from sanet.capture.sample import render_sample
from sanet.errors import SanetError, describe_error
from sanet.inference.backgrounds import Background
from sanet.inference.model import Model
from sanet.io.formats import CONTAINERS, STACK_SUFFIXES
from sanet.io.images import open_image
from sanet.progress import escape_controls
from sanet.viewer import batches, drops, pictures
from sanet.viewer.edits import Edits
from sanet.viewer.library import Library
from sanet.viewer.open_scene import SceneHolder
from sanet.viewer.tasks import Cancelled, Tasks

MOST_BACKGROUND_BYTES = 2**28
Side = Annotated[int, Query(ge=1, le=4096)]


class Viewer:
    """Each public method is a route, and all but the uploads run in threads."""

    def __init__(self, jobs: list[Job], model: Model, workspace: Path, output: Path) -> None:
        self.tasks, self.output = Tasks(), output
        self.library, self.drops = Library(workspace / "edits"), drops.Drops(workspace / "dropped")
        self.holder = SceneHolder(model, self.tasks)
        self.library.add(jobs)
        self.library.add(self.drops.list_kept(), dropped=True)
        self._backgrounds = TemporaryDirectory(prefix="sanet-")

    def close(self) -> None:
        self.drops.abandon()
        self._backgrounds.cleanup()

    def settings(self) -> dict[str, Any]:
        return {
            "output": escape_controls(str(self.output.absolute())),
            "suffixes": sorted(STACK_SUFFIXES),
            "containers": sorted(CONTAINERS),
        }

    def scenes(self) -> Response:
        return JSONResponse([item.to_row() for item in self.library])

    def running(self) -> list[dict[str, Any]]:
        return [vars(task) for task in self.tasks]

    def cancel(self, number: int) -> None:
        for task in self.tasks:
            if task.id == number:
                task.cancelled = True

    def add_sample(self) -> list[str]:
        return self.library.add([Job("motorcycle", render_sample, Reading())])

    def first_look(self, key: str, side: Side) -> Response:
        with self.library[key].blame():
            return _respond(pictures.draw_first_look(self.library[key].job.open(), side))

    def open(self, key: str) -> dict[str, Any]:
        for task in self.tasks:
            if task.only_looks and task.scene != key:  # the user has moved on
                task.cancelled = True
        with self.holder.hold(self.library[key], "Opening") as opened:
            return opened.describe()

    def edit(self, key: str, edits: Edits) -> dict[str, Any]:
        with self.holder.hold(self.library[key], "Applying the edit", edits) as opened:
            return opened.describe()

    def prepare_clicks(self, key: str) -> None:
        title = "Getting ready for clicks; the first time, this downloads 156 MB"
        with self.holder.hold(self.library[key], title) as opened:
            opened.session.prepare_clicks()

    def sharp_slice(self, key: str, x: float, y: float) -> int:
        with self.holder.hold(self.library[key], "Measuring depth") as opened:
            return opened.session.capture.slice_sharp_at(x, y)

    def picture(
        self,
        key: str,
        layer: pictures.Layer,
        box: Annotated[list[int] | None, Query(min_length=4, max_length=4)] = None,
        side: Side = 1024,
        index: Annotated[int, Query(ge=0)] = 0,
        background: str | None = None,
    ) -> Response:
        part: Any = box and tuple(box)
        with self.holder.hold(self.library[key], "Drawing") as opened:
            behind = self._background(background)
            return _respond(opened.pictures.draw(layer, part, side, index, behind))

    def remove(self, key: str) -> None:
        item = self.library[key]
        del self.library[key]
        if item.dropped:
            self.drops.remove(item.job)
            item.keep(Edits())

    def check(self) -> dict[str, int]:
        items = [item for item in self.library if "confidence" not in item.outcome]
        with self.tasks.run("Checking") as task:
            done = batches.work_through(self.holder.model, items, task, None)
        return {"done": done, "failed": len(items) - done}

    def export(self, export: batches.Export) -> dict[str, int]:
        items = [self.library[key] for key in export.scenes]
        inputs = [file for item in self.library for file in item.job.files]
        with self.tasks.run("Exporting") as task:
            background = self._background(export.background)
            write = batches.plan_export(export, self.holder.model, background, items, inputs)
            done = batches.work_through(self.holder.model, items, task, write)
        return {"done": done, "failed": len(items) - done}

    def announce(self, drop: drops.Drop) -> str:
        return self.drops.announce(drop)

    async def receive(self, key: str, number: int, request: Request) -> None:
        await self.drops.receive(key, number, request.stream())

    def finish(self, key: str) -> list[str]:
        return self.library.add(self.drops.finish(key), dropped=True)

    def abandon(self, key: str) -> None:
        self.drops.abandon(key)

    async def receive_background(self, suffix: str, request: Request) -> str:
        if suffix not in STACK_SUFFIXES:
            raise SanetError("this background is not a picture", "choose another")
        path = Path(self._backgrounds.name, secrets.token_hex(8) + suffix)
        await drops.store(request.stream(), path, MOST_BACKGROUND_BYTES)
        await run_in_threadpool(open_image, path)
        return path.name

    def _background(self, name: str | None) -> Background | None:
        """The page may name a colour, "blur" or a picture that it has sent, and no other file."""
        if name is None or re.fullmatch(r"blur|#[0-9a-f]{6}", name):
            return name
        for path in Path(self._backgrounds.name).iterdir():
            if path.name == name:
                return path
        raise SanetError("this background is gone", "choose it again")


def build_app(viewer: Viewer) -> FastAPI:
    app = FastAPI(openapi_url=None)
    routes: dict[str, Callable[..., Any]] = {
        "GET /settings": viewer.settings,
        "GET /tasks": viewer.running,
        "DELETE /tasks/{number}": viewer.cancel,
        "GET /scenes": viewer.scenes,
        "POST /sample": viewer.add_sample,
        "GET /scenes/{key}": viewer.open,
        "DELETE /scenes/{key}": viewer.remove,
        "GET /scenes/{key}/first-look": viewer.first_look,
        "PUT /scenes/{key}/edits": viewer.edit,
        "POST /scenes/{key}/clicks": viewer.prepare_clicks,
        "GET /scenes/{key}/sharp-slice": viewer.sharp_slice,
        "GET /scenes/{key}/pictures/{layer}": viewer.picture,
        "POST /check": viewer.check,
        "POST /export": viewer.export,
        "POST /drops": viewer.announce,
        "PUT /files/{key}/{number}": viewer.receive,
        "POST /drops/{key}": viewer.finish,
        "DELETE /drops/{key}": viewer.abandon,
        "POST /files/background": viewer.receive_background,
    }
    for route, handler in routes.items():
        method, path = route.split()
        app.add_api_route(path, _answer_errors(handler), methods=[method], response_model=None)
    app.add_exception_handler(RequestValidationError, _refuse_malformed)
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "page", html=True))
    return app


def _answer_errors(handler: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Any error becomes one line for the page."""

    @wraps(handler)
    async def answer(**arguments: Any) -> Any:
        try:
            if iscoroutinefunction(handler):
                return await handler(**arguments)
            return await run_in_threadpool(handler, **arguments)
        except Cancelled:
            return JSONResponse({"error": "cancelled", "cancelled": True}, 409)
        except Exception as error:
            return JSONResponse({"error": escape_controls(describe_error(error))}, 400)

    del answer.__wrapped__  # or FastAPI would take it for what it wraps, and not await it
    answer.__signature__ = signature(handler)  # type: ignore[attr-defined]
    return answer


def _refuse_malformed(_: Request, error: Any) -> Response:
    fault = error.errors()[0]
    return JSONResponse({"error": escape_controls(f"{fault['loc'][-1]}: {fault['msg']}")}, 422)


def _respond(picture: pictures.Encoded) -> Response:
    return Response(picture.content, media_type=picture.media_type)
