"""The one error that users are meant to see."""

import errno
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any

options_at_hand: ContextVar[set[str] | None] = ContextVar("options_at_hand", default=None)
"""Those of the command that is running."""


class SanetError(Exception):
    """Bad input. The message is one line: "file: cause; remedy; or another remedy"."""


@contextmanager
def unreadable(name: object, remedy: str = "copy or export it again") -> Iterator[None]:
    """Blame the file for whatever a decoder raises: each has its own zoo of exceptions."""
    try:
        yield
    except (SanetError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise SanetError(f"{name}: cannot be read ({_cause(error)}); {remedy}") from error


def extra(module: str, name: str, purpose: str) -> Any:
    """A module that only the extra of that `name` installs."""
    try:
        return import_module(module)
    except ImportError:
        package = module.replace("_", "-")
        raise SanetError(f"{purpose} needs the {name} extra; pip install {package}") from None


def require_known_format(name: object, found: int, latest: int, purpose: str = "open") -> None:
    if found > latest:
        raise SanetError(f"{name}: comes from a later sanet; upgrade sanet to {purpose} it")


def listing(names: Sequence[object], most: int = 20) -> str:
    """Names for a one-line message."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def described(error: Exception) -> str:
    """Any error in one line, without the remedies that need an option this command lacks."""
    if isinstance(error, SanetError):
        first, *others = re.split(r"; (?=or\b)", str(error))
        return "; ".join([first, *filter(_is_at_hand, others)])
    if isinstance(error, MemoryError):
        return "out of memory; close other programs, or use smaller images"
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "free some space" if full else "check the path and its permissions"
        return f"{error.filename or 'a file'}: {_cause(error)}; {remedy}"
    return (
        f"{type(error).__name__} ({_cause(error)}); this is a fault in sanet, so please report it"
    )


def _is_at_hand(remedy: str) -> bool:
    options = options_at_hand.get()
    return options is None or options.issuperset(re.findall(r"(?<!\S)--[a-z-]+", remedy))


def _cause(error: Exception) -> str:
    cause = str(getattr(error, "strerror", None) or error)
    return cause.strip().partition("\n")[0][:120] or type(error).__name__
