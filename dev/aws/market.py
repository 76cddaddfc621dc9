"""Made-up prices, the same in every region."""

import re
from functools import cache

from veneer.files.catalog import load_catalog

LINUX, WINDOWS = "RunInstances", "RunInstances:0002"
PLATFORMS = {LINUX: "Linux/UNIX", WINDOWS: "Windows"}
PLAN_SHARE = {"Compute": 0.75, "EC2Instance": 0.6}  # of the list price
_PER_VCPU = {"c": 0.04, "m": 0.05, "r": 0.0625}
_SPOT_SHARE = {"a": 0.4, "b": 0.5, "c": 0.6}
ZONES = tuple(_SPOT_SHARE)


@cache
def vcpus() -> dict[str, int]:
    """Of each type on sale."""
    return {t.name: t.vcpus for t in load_catalog().types if re.fullmatch(r"[cmr](5|[67][gi])", t.family)}


def list_price(name: str, operation: str = LINUX, dedicated: bool = False) -> float:
    licence = 0.05 if operation == WINDOWS else 0
    return round(vcpus()[name] * (_PER_VCPU[name[0]] * (1.1 if dedicated else 1) + licence), 6)


def spot_price(name: str, zone: str) -> float:
    return round(list_price(name) * _SPOT_SHARE[zone[-1]], 6)
