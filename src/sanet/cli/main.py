"""The entry point: its commands, and how their errors reach the user."""

import functools
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

import typer

from sanet import __version__
from sanet.cli import (
    ablate,
    check,
    compare,
    convert,
    demo,
    evaluate,
    export,
    fuse,
    info,
    inspect,
    predict,
    refocus,
    report,
    simulate,
    train,
    view,
)
from sanet.cli.groups import expand_groups
from sanet.errors import SanetError, describe_error, options_at_hand
from sanet.progress import log, show_messages

TRAIN_EXTRA = {
    "lightning",
    "onnx",
    "onnxscript",
    "tensorboard",
    "timm",
    "tomli_w",
    "torch",
    "torchvision",
}
MANY_VALUED = {
    "train": {"--data"},
    "ablate": {"--data", "--test", "--variant"},
    "compare": {"--data", "--masks"},
}


def _announce_interrupt(command: Callable[..., None]) -> Callable[..., None]:
    """typer itself would end in silence."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            command(**arguments)
        except KeyboardInterrupt as interrupt:
            usual = "the files that were written are whole; run it again to finish"
            log.error("interrupted: %s", str(interrupt) or usual)
            raise typer.Exit(130) from None

    return run


app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    predict.predict,
    view.view,
    demo.demo,
    fuse.fuse,
    refocus.refocus,
    check.check,
    evaluate.evaluate,
    report.report,
    compare.compare,
    simulate.simulate,
    train.train,
    ablate.ablate,
    convert.convert,
    export.export,
    info.info,
    inspect.inspect,
):
    app.command()(expand_groups(_announce_interrupt(command)))


@app.callback(invoke_without_command=True)
def root(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Print the version."),
) -> None:
    """Find the main subject in a focal stack, a light field or a photograph."""
    if version:
        print(__version__)
    if context.invoked_subcommand:
        group: Any = context.command
        parameters = group.commands[context.invoked_subcommand].params
        options_at_hand.set({name for parameter in parameters for name in parameter.opts})


def main(arguments: list[str] | None = None) -> None:
    show_messages()
    _quieten_libraries()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a pipe on Windows has few characters
    # typer expands wildcards on Windows only in arguments that it takes from there.
    sys.argv[1:] = _repeat_options(sys.argv[1:] if arguments is None else arguments)
    try:
        app(prog_name="sanet")
    except (SanetError, OSError, MemoryError) as error:
        log.error("error: %s", describe_error(error))
        sys.exit(1)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in TRAIN_EXTRA:
            raise
        log.error(
            'error: this needs %s; install the train extra: pip install ".[train]"', error.name
        )
        sys.exit(1)


def _repeat_options(arguments: list[str]) -> list[str]:
    """`--data A B` to `--data A --data B`, which is the form that typer reads."""
    many = MANY_VALUED.get(arguments[0], set()) if arguments else set()
    spelled: list[str] = []
    option = None
    for argument in arguments:
        if argument.startswith("-"):
            option = argument if argument in many else None
        elif option and spelled[-1] != option:
            spelled.append(option)
        spelled.append(argument)
    return spelled


def _quieten_libraries() -> None:
    """Decoders grumble about files that we then refuse in one line of our own."""
    warnings.filterwarnings("ignore", module="PIL")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    for name in ("tifffile", "imagecodecs"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
