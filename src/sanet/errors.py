"""The one error that users are meant to see."""

import errno
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from typing import Any, NamedTuple

options_at_hand: ContextVar[Collection[str] | None] = ContextVar("options_at_hand", default=None)
"""Those of the command that is running."""


class Remedy(NamedTuple):
    """A remedy that ends in one of the command's options, and is of no use without it.

    Parameters
    ----------
    words : str
        What comes before the option.
    option : str
        The option's name.
    value : str
        What follows the option, if anything.

    Examples
    --------
    >>> print(sanet.Remedy("split them with", "--group", "auto"))
    split them with --group auto
    """

    words: str
    option: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.words} {self.option} {self.value}".rstrip()


class SanetError(Exception):
    """Bad input. It prints as one line: "file: cause; remedy; or another remedy".

    Parameters
    ----------
    cause : str
        What is wrong, after the name of the file that it is wrong with.
    *remedies : str or Remedy
        What the user can do about it, the best first.

    Examples
    --------
    >>> try:
    ...     sanet.open_capture("absent.jpg")
    ... except sanet.SanetError as error:
    ...     error.cause, error.remedies
    ('absent.jpg: no such file or folder', ('check the path',))
    """

    def __init__(self, cause: str, *remedies: str | Remedy) -> None:
        super().__init__(cause, *remedies)
        self.cause, self.remedies = cause, remedies

    def __str__(self) -> str:
        if not self.remedies:
            return self.cause
        return f"{self.cause}; {'; or '.join(map(str, self.remedies))}"


@contextmanager
def blame_file(name: object, remedy: str = "copy or export it again") -> Iterator[None]:
    """Blame the file for whatever a decoder raises: each has its own zoo of exceptions."""
    try:
        yield
    except (SanetError, ImportError, MemoryError):
        raise
    except Exception as error:
        raise SanetError(f"{name}: cannot be read ({_describe_cause(error)})", remedy) from error


def import_extra(module: str, name: str, purpose: str) -> Any:
    """A module that only the extra of that `name` installs."""
    try:
        return import_module(module)
    except ImportError:
        package = module.replace("_", "-")
        raise SanetError(f"{purpose} needs the {name} extra", f"pip install {package}") from None


def require_known_format(name: object, found: int, latest: int, purpose: str = "open") -> None:
    if found > latest:
        raise SanetError(f"{name}: comes from a later sanet", f"upgrade sanet to {purpose} it")


def join_names(names: Sequence[object], most: int = 20) -> str:
    """Names for a one-line message."""
    shown = ", ".join(map(str, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def describe_error(error: Exception) -> str:
    """Any error in one line, without the remedies that need an option this command lacks."""
    if isinstance(error, SanetError):
        return str(SanetError(error.cause, *filter(_is_at_hand, error.remedies)))
    if isinstance(error, MemoryError):
        return "out of memory; close other programs, or use smaller images"
    if isinstance(error, OSError):
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        remedy = "free some space" if full else "check the path and its permissions"
        return f"{error.filename or 'a file'}: {_describe_cause(error)}; {remedy}"
    fault = f"{type(error).__name__} ({_describe_cause(error)})"
    return f"{fault}; this is a fault in sanet, so please report it"


def _is_at_hand(remedy: str | Remedy) -> bool:
    options = options_at_hand.get()
    return isinstance(remedy, str) or options is None or remedy.option in options


def _describe_cause(error: Exception) -> str:
    cause = str(getattr(error, "strerror", None) or error)
    return cause.strip().partition("\n")[0][:120] or type(error).__name__
