"""Ask a viewer of one sweep for what its page would, and print how long each answer takes."""

import json
import signal
import statistics
import subprocess
import sys
import time
from urllib.request import Request, urlopen


def timings(address: str) -> dict[str, float]:
    def ask(path: str, method: str = "GET", body: object = None) -> bytes:
        content = None if body is None else json.dumps(body).encode()
        headers = {"Content-Type": "application/json"}
        with urlopen(Request(address + path, content, headers, method=method)) as answer:
            return answer.read()

    def seconds(*requests: tuple) -> float:
        start = time.perf_counter()
        for path, *rest in requests:
            ask(scene + path, *rest)
        return time.perf_counter() - start

    def click(share: float) -> float:
        edits = {"points": [[side * share for side in size]]}
        return seconds(("/edits", "PUT", edits), ("/pictures/mask",))

    scene = "scenes/" + json.loads(ask("scenes"))[0]["id"]
    found = {
        "First picture": seconds(("/first-look?side=1024",)),
        "Fused, with its mask": seconds(("",), ("/pictures/mask",)),
        "Another slice": statistics.median(
            seconds((f"/pictures/slice?index={index}",)) for index in range(5)
        ),
    }
    size = json.loads(ask(scene))["size"]
    found["First click"] = click(0.3)
    return found | {"Further click": statistics.median(map(click, (0.4, 0.5, 0.6)))}


def main(sweep: str, workspace: str) -> None:
    options = "--no-browser", "--port", "0", "--workspace", workspace
    command = [sys.executable, "-m", "sanet", "view", sweep, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as viewer:
        try:
            print(json.dumps(timings(viewer.stdout.readline().strip())))
        finally:
            viewer.send_signal(signal.SIGINT)


if __name__ == "__main__":
    main(*sys.argv[1:])
