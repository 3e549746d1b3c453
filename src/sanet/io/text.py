"""Text files that users write: recipes and lists."""

from pathlib import Path

from sanet.errors import SanetError, blame_file


def read_text(path: Path) -> str:
    with blame_file(path, "check the path"):
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise SanetError(
            f"{path}: is not UTF-8 text, but perhaps UTF-16 or ANSI", "save it as UTF-8"
        )
    return text
