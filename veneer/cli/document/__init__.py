"""A report about money, as blocks that go to a terminal or into a page."""

import csv
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import click

from veneer.cli.render import Cell, print_table
from veneer.karpenter.fields import Json
from veneer.savings.accounting.idle import HOURS_A_MONTH
from veneer.text import printable

Points = Sequence[tuple[float, float]]


class Table(NamedTuple):
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]


class Lines(NamedTuple):
    """A chart, for a page. Without an `x_title`, x is time."""

    title: str
    y_title: str
    series: Mapping[str, Points]
    x_title: str = ""


class Bars(NamedTuple):
    """A chart, for a page. Each label's figures are stacked."""

    title: str
    labels: Sequence[str]
    series: Mapping[str, Sequence[float]]


class Drawing(NamedTuple):
    """A chart, for a terminal."""

    lines: Sequence[str]


class Notes(NamedTuple):
    texts: Sequence[str]


Block = str | Table | Lines | Bars | Drawing | Notes


def show(blocks: Iterable[Block]) -> None:
    after_text = False
    for block in blocks:
        if isinstance(block, Lines | Bars):
            continue
        if after_text and not isinstance(block, str):
            click.echo()
        after_text = isinstance(block, str)
        if isinstance(block, str):
            click.echo(printable(block))
        elif isinstance(block, Table):
            print_table("", block.columns, block.rows)
        elif isinstance(block, Drawing):
            click.echo("\n".join(block.lines))
        else:
            click.echo("".join(f"note: {printable(text)}\n" for text in block.texts), nl=False)


def show_csv(fields: Sequence[str], records: Iterable[Json], notes: Iterable[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([fields, *([_as_text(record[name]) for name in fields] for record in records)])
    for note in notes:
        click.echo(f"note: {printable(note)}", err=True)


def _as_text(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    # One that splits lines at semicolons would find a new cell after each.
    return re.sub(r"(^|;)(?=[\s\"]*[-+=@])", r"\1'", printable(cell))


def rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 6)


def monthly(hourly: float | None) -> float | None:
    return None if hourly is None else round(hourly * float(HOURS_A_MONTH), 2)


def dollars(value: float | None, digits: int = 2) -> str:
    if value is None:
        return "unknown"
    return f"{'-' if round(value, digits) < 0 else ''}${abs(value):,.{digits}f}"


def in_a_month(hourly: float | None) -> str:
    return dollars(monthly(hourly), 0)
