"""A table in CSV, as a script writes it or a spreadsheet saves it: its rows, and its amounts in dollars."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from veneer.files.source import Source
from veneer.text import either, quote

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_CURRENCY = re.compile(r"^(us\$|\$|usd)|(\$|usd)?(/(h|hr|hour))?$")
_NUMBER = re.compile(r"\+?([0-9]{1,9}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?!\1)[.,][0-9]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


class Layout(NamedTuple):
    columns: Mapping[str, re.Pattern[str]]  # each matches the `letters` of a heading
    required: tuple[str, ...]
    amount: str  # what messages call a cell that holds dollars
    is_key: Callable[[str], object]  # whether a cell is one that only a row of data has


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # every column of the layout


def letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


def rows(source: Source, layout: Layout, is_caption: Callable[[Row], bool]) -> Iterator[Row]:
    lines = io.StringIO(unicodedata.normalize("NFKC", source.text), newline=None).readlines()
    start, delimiter, columns = _header(source, lines, layout)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line = start + 1

    def is_row(text: str) -> bool:
        cells = [cell.strip(' "').lower() for cell in text.split(delimiter)]
        return len(cells) >= len(layout.required) and any(map(layout.is_key, cells))

    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            row = Row(line, dict.fromkeys(layout.columns, "") | dict(zip(columns, cells, strict=False)))
            line = start + reader.line_num + 1
            if any(is_row(swallowed) for cell in raw for swallowed in cell.splitlines()[1:]):
                raise source.error(
                    row.line, "a quote opens here, and takes in the rows below. Close or remove it."
                )
            if not any(cells) or cells[0].startswith("#") or is_caption(row):
                continue
            if any(cells[len(columns) :]):
                raise source.error(
                    row.line, f"has more cells than the header. Put {layout.amount} with a comma in quotes."
                )
            yield row
    except csv.Error as error:
        raise source.error(line, f"not valid CSV: {error}. Check its quotes.") from None


def _header(source: Source, lines: list[str], layout: Layout) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its columns. Titles may come before it."""

    def column(heading: str) -> str:
        return next((name for name, form in layout.columns.items() if form.fullmatch(letters(heading))), "")

    guesses = [
        (number, delimiter, [column(cell) for cell in next(csv.reader([line[:4096]], delimiter=delimiter))])
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for delimiter in _DELIMITERS
    ]
    required = layout.required
    line, delimiter, columns = max(guesses, key=lambda g: len(set(g[2]) & set(required)), default=(1, "", []))
    if missing := [name for name in required if name not in columns]:
        raise source.error(
            line, f"found no {either(missing)} column. Start the file with the header {','.join(required)}."
        )
    if twice := next((name for name in layout.columns if columns.count(name) > 1), None):
        raise source.error(line, f"two columns could be the {twice}. Keep one.")
    return line, delimiter, columns


def bare_number(cell: str) -> str:
    return _CURRENCY.sub("", "".join(cell.lower().split()))


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """1,536 alone could be either. A file's other amounts tell which mark is the decimal one."""
    plain = (number for number in map(bare_number, cells) if not _THOUSANDS_OR_DECIMALS.fullmatch(number))
    return {mark for number in plain for mark in re.findall("[.,]", number)[-1:]} or {"."}


def dollars(cell: str, marks: set[str], layout: Layout) -> float:
    """Raises ValueError."""
    number = bare_number(cell)
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    elif _THOUSANDS_OR_DECIMALS.fullmatch(number) and marks != {number[-4]}:
        raise ValueError(
            f"the {quote(number[-4])} in {quote(cell)} could mark thousands or decimals. "
            f"Write {number}0 for decimals, or leave the mark out"
        )
    if not _NUMBER.fullmatch(number):
        raise ValueError(
            f"{quote(cell)} is not {layout.amount}. Write dollars per hour, like 0.096, or remove the row"
        )
    return float(number.replace(",", "."))
