"""Kubernetes quantities, held as whole thousandths so that sums are exact."""

import math
import re
from collections.abc import Mapping
from fractions import Fraction
from types import MappingProxyType

from veneer.karpenter.fields import SchemaError, typed
from veneer.text import quote

Resources = Mapping[str, int]
NOTHING: Resources = MappingProxyType({})

CPU, MEMORY, PODS, NODES = "cpu", "memory", "pods", "nodes"
STORAGE = "ephemeral-storage"
HUGE_PAGES = "hugepages-"
ONE = 1000
MIB = 2**20 * ONE
GIB = 1024 * MIB

_SUFFIXES = {
    **{suffix: Fraction(1000) ** power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"], -3)},
    **{f"{letter}i": Fraction(1024) ** power for power, letter in enumerate("KMGTPE", 1)},
}
_QUANTITY = re.compile(
    rf"\+?([0-9]{{1,30}}(?:\.[0-9]{{0,30}})?|\.[0-9]{{1,30}})(?:([eE][+-]?[0-9]{{1,2}})|({'|'.join(_SUFFIXES)}))"
)
_TYPED = re.compile(r"([0-9.,]+) ?([a-z]*)", re.IGNORECASE)


def parse_quantity(text: str) -> int:
    """As the API server reads one."""
    if not (match := _QUANTITY.fullmatch(text.strip())):
        raise ValueError(f"{quote(text)} is not a quantity. Write it like 500m, 2 or 4Gi")
    number, exponent, suffix = match.groups("")
    return math.ceil(Fraction(number + exponent) * _SUFFIXES[suffix] * ONE)


def parse_resources(value: object, path: str) -> dict[str, int]:
    resources = {}
    for name, amount in typed(value, dict, path).items():
        try:
            resources[str(name)] = parse_quantity("0" if amount is None else str(amount))
        except ValueError as error:
            raise SchemaError(f"{path}[{name}]", f"is unusable: {error}") from None
    return resources


def typed_cpu(text: str) -> int:
    """As people type it: 500m, 1.5, 1,5 or 2 vCPUs."""
    number, unit = _split(text, "500m or 2")
    if unit.lower().removesuffix("s") in ("cpu", "vcpu", "core"):
        unit = ""
    if unit not in ("", "m"):
        raise ValueError(f"{quote(text)} is not an amount of CPU. Write it like 500m or 2")
    return parse_quantity(number + unit)


def typed_memory(text: str) -> int:
    """As people type it: 4Gi, 4 GiB, 4gi or 4GB. 4 would mean bytes and 512m thousandths of one."""
    number, unit = _split(text, "512Mi or 4Gi")
    suffix = unit.lower().removesuffix("b").capitalize()
    suffix = "k" if suffix == "K" else suffix
    if suffix not in _SUFFIXES:
        raise ValueError(f"{quote(text)} is not an amount of memory. Write it like 512Mi or 4Gi")
    amount = parse_quantity(number + suffix)
    if amount and (unit == "m" or (not unit and amount < MIB)):
        raise ValueError(f"{quote(text)} would be less than 1Mi. Write {number}Mi or {number}Gi")
    return amount


def _split(text: str, example: str) -> tuple[str, str]:
    if re.fullmatch(r"[0-9.]+[eE][0-9]+", text):
        return text, ""
    if not (match := _TYPED.fullmatch(" ".join(text.split()))):
        raise ValueError(f"{quote(text)} is not a quantity. Write it like {example}")
    if re.fullmatch(r"[1-9][0-9]*,[0-9]{3}", match[1]):
        raise ValueError(
            f"the comma in {quote(text)} could mark thousands or decimals. Leave it out or use a point"
        )
    return match[1].replace(",", "."), match[2]


def total(*parts: Resources) -> dict[str, int]:
    result: dict[str, int] = {}
    for part in parts:
        for name, amount in part.items():
            result[name] = result.get(name, 0) + amount
    return result


def largest(*parts: Resources) -> dict[str, int]:
    return {name: max(part.get(name, 0) for part in parts) for name in total(*parts)}


def format_amount(name: str, amount: int) -> str:
    if name == MEMORY:
        return f"{_short(amount / GIB)} GiB" if amount >= GIB else f"{_short(amount / MIB)} MiB"
    if name == STORAGE or name.startswith(HUGE_PAGES):
        return f"{format_amount(MEMORY, amount)} of {name}"
    unit = {CPU: "vCPU", PODS: "pod", NODES: "node"}.get(name)
    return f"{_short(amount / ONE)} " + (unit + "s" * (amount != ONE) if unit else name)


def format_resources(resources: Resources) -> str:
    shown = sorted(
        (name for name in resources if name != PODS), key=lambda name: (name != CPU, name != MEMORY)
    )
    return ", ".join(format_amount(name, resources[name]) for name in shown) or "no requests"


def _short(number: float) -> str:
    return f"{number:,.3f}".rstrip("0").rstrip(".")
