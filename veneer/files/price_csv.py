"""A price list in CSV, as a script writes it or a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from veneer.errors import InputError
from veneer.files.source import Source, read_source
from veneer.karpenter.labels import CAPACITY_TYPES, RESERVED
from veneer.karpenter.pricing import Price
from veneer.text import either, quote

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 50  # lines
_REQUIRED = ("instance_type", "capacity_type", "price")
_COLUMNS = {
    "instance_type": re.compile("instancetype"),
    "capacity_type": re.compile("capacitytype"),
    "price": re.compile("(hourly)?price(in)?(usd)?(per)?(h|hr|hour)?"),
    "zone": re.compile("(availability)?zone|az"),
}
_CAPACITY_TYPES = {kind.replace("-", ""): kind for kind in CAPACITY_TYPES}
_TYPE = re.compile(r"[a-z][-a-z0-9]*\.[-a-z0-9]+")
_CURRENCY = re.compile(r"^(us\$|\$|usd)|(\$|usd)?(/(h|hr|hour))?$")
_NUMBER = re.compile(r"\+?([0-9]{1,9}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}([.,])[0-9]{3}(?!\1)[.,][0-9]+")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


class _Row(NamedTuple):
    line: int
    cells: dict[str, str]

    @property
    def number(self) -> str:
        return _CURRENCY.sub("", "".join(self.cells["price"].lower().split()))

    @property
    def is_caption(self) -> bool:
        """A repeated header, a row of units or a total."""
        name = _letters(self.cells["instance_type"] + self.cells["capacity_type"])
        return name in ("instancetypecapacitytype", "total") or not (name or re.search("[0-9]", self.number))


def read_prices(path: str) -> list[Price]:
    source = read_source(path)
    rows = list(_rows(source))
    if not rows:
        raise InputError(
            f"{source.name}: has a header and no prices. Add a row like m7g.large,on-demand,0.08."
        )
    # 1,536 alone could be either. The file's other prices tell which mark is the decimal one.
    plain = (row.number for row in rows if not _THOUSANDS_OR_DECIMALS.fullmatch(row.number))
    decimal_marks = {mark for number in plain for mark in re.findall("[.,]", number)[-1:]} or {"."}
    found: dict[tuple[str, str, str], tuple[int, Price]] = {}
    for row in rows:
        try:
            price = _price(row, decimal_marks)
        except ValueError as error:
            raise source.error(row.line, f"{error}.") from None
        line, first = found.setdefault(price[:3], (row.line, price))
        if first != price:
            offering = " ".join(filter(None, price[:3]))
            raise source.error(
                row.line, f"{offering} has another price on line {line}. Keep one, or give each its zone."
            )
    return [price for _, price in found.values()]


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", text.lower())


def _column(heading: str) -> str:
    return next((name for name, pattern in _COLUMNS.items() if pattern.fullmatch(_letters(heading))), "")


def _header(source: Source, lines: list[str]) -> tuple[int, str, list[str]]:
    """The header's line number, its delimiter and its columns. Titles may come before it."""
    guesses = [
        (number, delimiter, [_column(cell) for cell in next(csv.reader([line[:4096]], delimiter=delimiter))])
        for number, line in enumerate(lines[:_HEADER_WITHIN], 1)
        for delimiter in _DELIMITERS
    ]
    line, delimiter, columns = max(
        guesses, key=lambda g: len(set(g[2]) & set(_REQUIRED)), default=(1, "", [])
    )
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise source.error(
            line, f"found no {either(missing)} column. Start the file with the header {','.join(_REQUIRED)}."
        )
    if twice := next((name for name in _COLUMNS if columns.count(name) > 1), None):
        raise source.error(line, f"two columns could be the {twice}. Keep one.")
    return line, delimiter, columns


def _rows(source: Source) -> Iterator[_Row]:
    lines = io.StringIO(unicodedata.normalize("NFKC", source.text), newline=None).readlines()
    start, delimiter, columns = _header(source, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            row = _Row(line, dict.fromkeys(_COLUMNS, "") | dict(zip(columns, cells, strict=False)))
            line = start + reader.line_num + 1
            if any(_is_row(swallowed, delimiter) for cell in raw for swallowed in cell.splitlines()[1:]):
                raise source.error(
                    row.line, "a quote opens here, and takes in the rows below. Close or remove it."
                )
            if not any(cells) or cells[0].startswith("#") or row.is_caption:
                continue
            if any(cells[len(columns) :]):
                raise source.error(
                    row.line, "has more cells than the header. Put a price with a comma in quotes."
                )
            yield row
    except csv.Error as error:
        raise source.error(line, f"not valid CSV: {error}. Check its quotes.") from None


def _is_row(line: str, delimiter: str) -> bool:
    cells = [cell.strip(' "').lower() for cell in line.split(delimiter)]
    return len(cells) >= len(_REQUIRED) and any(map(_TYPE.fullmatch, cells))


def _price(row: _Row, decimal_marks: set[str]) -> Price:
    name, zone = row.cells["instance_type"].lower(), row.cells["zone"].lower()
    if not _TYPE.fullmatch(name):
        raise ValueError(
            f"{quote(row.cells['instance_type'])} is not an instance type. Write it like m7g.large"
        )
    if not (kind := _CAPACITY_TYPES.get(_letters(row.cells["capacity_type"]))):
        raise ValueError(
            f"{quote(row.cells['capacity_type'])} is not a capacity type. Use {either(CAPACITY_TYPES)}"
        )
    if not re.fullmatch(r"([a-z][-a-z0-9]*)?", zone):
        raise ValueError(
            f"{quote(row.cells['zone'])} is not a zone. Write it like us-west-2a, or leave it empty"
        )
    dollars = _dollars(row, decimal_marks)
    if not dollars and kind != RESERVED:
        raise ValueError(f"a price of 0 would make {name} win every launch. Correct it, or remove the row")
    return Price(name, kind, zone, dollars)


def _dollars(row: _Row, decimal_marks: set[str]) -> float:
    number, written = row.number, quote(row.cells["price"])
    if grouped := _GROUPED.fullmatch(number):
        number = number.replace(grouped[1], "")
    elif _THOUSANDS_OR_DECIMALS.fullmatch(number) and decimal_marks != {number[-4]}:
        raise ValueError(
            f"the {quote(number[-4])} in {written} could mark thousands or decimals. "
            f"Write {number}0 for decimals, or leave the mark out"
        )
    if not _NUMBER.fullmatch(number):
        raise ValueError(f"{written} is not a price. Write dollars per hour, like 0.096, or remove the row")
    return float(number.replace(",", "."))
