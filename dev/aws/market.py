"""What is on sale, and at what price. The prices are made up, and the same in every region."""

import re
from functools import cache

from veneer.files.catalog import load_catalog

LINUX, WINDOWS = "RunInstances", "RunInstances:0002"
PLATFORMS = {LINUX: "Linux/UNIX", WINDOWS: "Windows"}
PLAN_SHARE = {"Compute": 0.75, "EC2Instance": 0.6}  # of the list price
_PER_VCPU = {"c": 0.04, "m": 0.05, "r": 0.0625}
_SPOT_SHARE = {"a": 0.4, "b": 0.5, "c": 0.6}
ZONES = tuple(_SPOT_SHARE)
REGIONS = ("eu-west-1", "us-east-1", "us-west-2")


@cache
def vcpus() -> dict[str, int]:
    """Of each type on sale."""
    return {t.name: t.vcpus for t in load_catalog().types if re.fullmatch(r"[cmr](5|[67][gi])", t.family)}


def list_price(name: str, operation: str = LINUX, dedicated: bool = False) -> float:
    licence = 0.05 if operation == WINDOWS else 0
    return round(vcpus()[name] * (_PER_VCPU[name[0]] * (1.1 if dedicated else 1) + licence), 6)


def spot_price(name: str, zone: str) -> float:
    return round(list_price(name) * _SPOT_SHARE[zone[-1]], 6)


class Market:
    """The prices above, as an account sees them. The cost bench overrides them with Karpenter's own."""

    plan_share = PLAN_SHARE
    regions: tuple[str, ...] = REGIONS

    def names(self) -> list[str]:
        return list(vcpus())

    def list_price(self, name: str, operation: str = LINUX, dedicated: bool = False) -> float:
        return list_price(name, operation, dedicated)

    def spot_history(self, name: str, zone: str) -> list[float]:
        """The price in force, and then the earlier ones."""
        return [spot_price(name, zone), 2 * spot_price(name, zone)]
