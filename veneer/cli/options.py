"""What every command shares: its common flags, and how it fails."""

import os
import sys
from collections.abc import Callable
from typing import NoReturn, TypeVar

import click

from veneer.errors import InputError, VeneerError
from veneer.text import printable, quote
from veneer.times import DAY, parse_typed_duration

F = TypeVar("F", bound=Callable[..., object])

config_option = click.option(
    "--config",
    "config_path",
    metavar="FILE",
    help="Settings. Default: $VENEER_CONFIG_PATH, /etc/veneer/config.yaml.",
)


kubeconfig_option = click.option(
    "--kubeconfig", metavar="FILE", help="Default: as kubectl, or the pod's account."
)


def cluster_options(command: F) -> F:
    return kubeconfig_option(
        click.option("--context", metavar="NAME", help="The kubeconfig's context.")(command)
    )


def output_option(*formats: str) -> Callable[[F], F]:
    return click.option("-o", "--output", type=click.Choice(formats), default=formats[0], show_default=True)


class Duration(click.ParamType):  # type: ignore[type-arg]  # older versions of click take no argument
    """The type of every flag that takes a duration. Its value is in seconds, from `least` to `most`."""

    name = "duration"

    def __init__(self, least: float = 0, most: float = 366 * DAY) -> None:
        self._least, self._most = least, most

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> float:
        given = f"{param.opts[0] if param else 'The duration'} {quote(value)}"
        try:
            seconds = parse_typed_duration(value)
        except ValueError as error:
            raise InputError(f"{given} {error}.") from None
        if not self._least <= seconds <= self._most:
            raise InputError(f"{given} must be from {self._least:g}s to {self._most / DAY:g}d.")
        return seconds


def run(command: click.Command) -> None:
    """Run a command, and show an error as one line. Exit code 1 is a verdict, so a failure is 2."""
    try:
        try:
            command()
        finally:
            sys.stdout.flush()
    except VeneerError as error:
        _fail(str(error), error.exit_code)
    except MemoryError:
        _fail("Out of memory. Give it less input at a time, or more memory.", InputError.exit_code)
    except OSError as error:
        # What is still buffered would fail again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.filename or 'Output'}: {error.strerror or error}.", InputError.exit_code)


def _fail(message: str, exit_code: int) -> NoReturn:
    click.echo(f"error: {printable(message)}", err=True)
    sys.exit(exit_code)
