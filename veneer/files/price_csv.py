"""A price list in CSV."""

import re

from veneer.errors import InputError
from veneer.files import csv_table
from veneer.files.csv_table import Layout, Row, letters
from veneer.files.source import read_source
from veneer.karpenter.labels import CAPACITY_TYPES, RESERVED
from veneer.karpenter.pricing import Price
from veneer.text import either, quote

_CAPACITY_TYPES = {kind.replace("-", ""): kind for kind in CAPACITY_TYPES}
_TYPE = re.compile(r"[a-z][-a-z0-9]*\.[-a-z0-9]+")
_LAYOUT = Layout(
    {
        "instance_type": re.compile("instancetype"),
        "capacity_type": re.compile("capacitytype"),
        "price": re.compile("(hourly)?price(in)?(usd)?(per)?(h|hr|hour)?"),
        "zone": re.compile("(availability)?zone|az"),
    },
    required=("instance_type", "capacity_type", "price"),
    amount="a price",
    is_key=_TYPE.fullmatch,
)


def read_prices(path: str) -> list[Price]:
    source = read_source(path)
    rows = list(csv_table.rows(source, _LAYOUT, _is_caption))
    if not rows:
        raise InputError(
            f"{source.name}: has a header and no prices. Add a row like m7g.large,on-demand,0.08."
        )
    decimal_marks = csv_table.decimal_marks(row.cells["price"] for row in rows)
    found: dict[tuple[str, str, str], tuple[int, Price]] = {}
    for row in rows:
        try:
            price = _price(row, decimal_marks)
        except ValueError as error:
            raise source.error(row.line, f"{error}.") from None
        offering = price.instance_type, price.capacity_type, price.zone
        line, first = found.setdefault(offering, (row.line, price))
        if first != price:
            name = " ".join(filter(None, offering))
            raise source.error(
                row.line, f"{name} has another price on line {line}. Keep one, or give each its zone."
            )
    return [price for _, price in found.values()]


def _is_caption(row: Row) -> bool:
    """A repeated header, a row of units or a total."""
    name = letters(row.cells["instance_type"] + row.cells["capacity_type"])
    return name in ("instancetypecapacitytype", "total") or not (
        name or re.search("[0-9]", row.cells["price"])
    )


def _price(row: Row, decimal_marks: set[str]) -> Price:
    name, zone = row.cells["instance_type"].lower(), row.cells["zone"].lower()
    if not _TYPE.fullmatch(name):
        raise ValueError(
            f"{quote(row.cells['instance_type'])} is not an instance type. Write it like m7g.large"
        )
    if not (kind := _CAPACITY_TYPES.get(letters(row.cells["capacity_type"]))):
        raise ValueError(
            f"{quote(row.cells['capacity_type'])} is not a capacity type. Use {either(CAPACITY_TYPES)}"
        )
    if not re.fullmatch(r"([a-z][-a-z0-9]*)?", zone):
        raise ValueError(
            f"{quote(row.cells['zone'])} is not a zone. Write it like us-west-2a, or leave it empty"
        )
    dollars = csv_table.dollars(row.cells["price"], decimal_marks, _LAYOUT)
    if not dollars and kind != RESERVED:
        raise ValueError(f"a price of 0 would make {name} win every launch. Correct it, or remove the row")
    return Price(name, kind, zone, dollars)
