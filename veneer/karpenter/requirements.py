"""Karpenter's node selector requirements."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from veneer.karpenter.fields import Json, SchemaError, typed
from veneer.karpenter.labels import ALIASES, CAPACITY_TYPE, CAPACITY_TYPES
from veneer.text import either, some

MAX_REQUIREMENTS = 100  # in a NodePool or a NodeOverlay
COMPARISONS = ("Gt", "Lt", "Gte", "Lte")
OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist", *COMPARISONS)

_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,19})")
_UNBOUNDED = 2**63


def as_integer(value: str) -> int | None:
    """As Go reads one: any number of leading zeros, and then no more digits than 64 bits have."""
    match = _INTEGER.fullmatch(value)
    return int(match[1] + match[2]) if match else None


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()
    min_values: int = 0

    @property
    def bounds(self) -> tuple[int, int]:
        """The lowest and the highest number that a comparison allows."""
        limit = as_integer(self.values[0]) or 0
        if self.operator[0] == "G":
            return limit + (self.operator == "Gt"), _UNBOUNDED
        return 0, limit - (self.operator == "Lt")

    def allows(self, value: str | None) -> bool:
        """Whether a node meets this with that value of the label; None is a node without it."""
        if self.operator == "In":
            return value in self.values
        if self.operator == "NotIn":
            return value not in self.values
        if value is None:
            return self.operator == "DoesNotExist"
        if self.operator in COMPARISONS:
            number, (low, high) = as_integer(value), self.bounds
            return number is not None and low <= number <= high
        return self.operator == "Exists"

    def manifest(self) -> Json:
        values = {"values": list(self.values)} if self.values else {}
        return {"key": self.key, "operator": self.operator, **values}

    def as_yaml(self) -> str:
        values = ", ".join([f'"{value}"' if value.isdigit() else value for value in self.values])
        return f"{{key: {self.key}, operator: {self.operator}, values: [{values}]}}"

    def __str__(self) -> str:
        return f"{self.key} {self.operator}" + (f" [{some(self.values, 8)}]" if self.values else "")


def label_requirement(key: str, value: str) -> Requirement:
    return Requirement(ALIASES.get(key, key), "In", (value,))


def allowed(requirements: Iterable[Requirement], key: str, values: Iterable[str]) -> tuple[str, ...]:
    """Those of the values that meet every requirement on the key."""
    kept = tuple(values)
    for requirement in requirements:
        if requirement.key == key:
            kept = tuple(filter(requirement.allows, kept))
    return kept


def capacity_types(requirements: Iterable[Requirement]) -> tuple[str, ...]:
    return allowed(requirements, CAPACITY_TYPE, CAPACITY_TYPES)


def satisfiable(requirements: Sequence[Requirement]) -> bool:
    """Whether some node could meet all of these, which are on one key."""
    if all(requirement.allows(None) for requirement in requirements):
        return True
    if any(requirement.operator == "DoesNotExist" for requirement in requirements):
        return False
    refused = {value for r in requirements if r.operator == "NotIn" for value in r.values}
    bounds = [r.bounds for r in requirements if r.operator in COMPARISONS]
    low = max((low for low, _ in bounds), default=0)
    high = min((high for _, high in bounds), default=_UNBOUNDED)
    if lists := [set(r.values) for r in requirements if r.operator == "In"]:
        listed = set.intersection(*lists) - refused
        if not bounds:
            return bool(listed)
        return any(number is not None and low <= number <= high for number in map(as_integer, listed))
    return any(str(number) not in refused for number in range(low, high + 1))


def parse_requirements(value: object, path: str) -> tuple[Requirement, ...]:
    parsed = []
    for index, item in enumerate(typed(value, list, path)):
        try:
            parsed.append(_parse(item))
        except SchemaError as error:
            raise error.under(f"{path}[{index}]") from None
    return tuple(parsed)


def _parse(item: object) -> Requirement:
    raw = item if type(item) is dict else typed(item, dict, "")
    key, operator, values = raw.get("key"), raw.get("operator"), raw.get("values")
    # Every review passes through here, so `typed` is called only for what is out of the ordinary.
    if type(key) is not str or not key:
        raise SchemaError(".key", "is required" if key in (None, "") else "must be a string")
    if operator not in OPERATORS:
        raise SchemaError(".operator", f"must be {either(OPERATORS)}")
    values = tuple(values if type(values) is list else typed(values, list, ".values"))
    for value in values:
        if type(value) is not str:
            raise SchemaError(".values", "must all be strings; put numbers in quotes")
    if operator == "In" and not values:
        raise SchemaError(".values", "must not be empty for In")
    if operator in COMPARISONS and (len(values) != 1 or as_integer(values[0]) is None):
        raise SchemaError(".values", f"must be one whole number for {operator}")
    min_values = typed(raw["minValues"], int, ".minValues") if "minValues" in raw else 0
    return Requirement(ALIASES.get(key, key), operator, values, min_values)
