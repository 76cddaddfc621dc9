"""The flags that say how PATHs are read, which every command with a PATH shares."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any

import click

from veneer.cli.progress import Progress
from veneer.files.documents import Document
from veneer.files.source import read_source
from veneer.repository.applied import read_applied
from veneer.repository.reading import AS_IT_IS, Reading
from veneer.text import printable

exclude_option = click.option(
    "--exclude", metavar="GLOB", multiple=True, help="Pass over these files and folders. Can be repeated."
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds --exclude, --values and --set, which reach the command as one `reading`."""

    @exclude_option
    @click.option("--values", metavar="FILE", multiple=True, help="Values for charts. Can be repeated.")
    @click.option("--set", "sets", metavar="KEY=VALUE", multiple=True, help="One value, as helm takes it.")
    @wraps(command)
    def with_reading(
        exclude: tuple[str, ...], values: tuple[str, ...], sets: tuple[str, ...], **others: Any
    ) -> None:
        command(reading=Reading(exclude, tuple(map(read_source, values)), sets), **others)

    return with_reading


def read_paths(paths: Sequence[str], reading: Reading = AS_IT_IS) -> list[Document]:
    """Every object under the PATHs, as `check` finds and renders it. Warnings go to standard error."""
    with Progress() as progress:
        applied = read_applied(paths, reading, progress.show)
    for warning in applied.warnings:
        click.echo(f"warning: {printable(str(warning))}", err=True)
    return applied.documents
