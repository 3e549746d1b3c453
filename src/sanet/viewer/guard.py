"""Only the page that we opened may speak to the server."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_JSON_BYTES = 2**24
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """The token is the first part of every path. A cookie would go to every port on this host."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app, self.root = app, f"/{token}"
        ending = "" if port == 80 else f":{port}"  # browsers leave the usual port out
        self.hosts = {f"127.0.0.1{ending}", f"localhost{ending}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        refusal = self._find_refusal(scope["path"], Headers(scope=scope))
        app = JSONResponse({"error": refusal[1]}, refusal[0]) if refusal else self.app
        await app({**scope, "root_path": self.root}, receive, send_guarded)

    def _find_refusal(self, path: str, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        if host not in self.hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "this request comes from another site"
        given = "/".join(path.split("/")[:2]).encode(errors="replace")
        if not secrets.compare_digest(given, self.root.encode()):
            return 403, "open the whole address that sanet view printed"
        if "transfer-encoding" in headers:
            return 411, "a request must state its length"
        is_file = path.startswith(f"{self.root}/files/")
        if not is_file and int(headers.get("content-length", 0)) > MOST_JSON_BYTES:
            return 413, "this request is too large"
        return None
