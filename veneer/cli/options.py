"""What every command shares: its common flags, and how it fails."""

import os
import sys
from collections.abc import Callable
from typing import NoReturn, TypeVar

import click

from veneer.errors import InputError, VeneerError
from veneer.text import printable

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
