"""What EC2 sells on the bench, at the list prices that Karpenter knows."""

import zlib
from typing import NamedTuple

from dev.aws.fleets import ON_DEMAND, SPOT
from dev.aws.market import LINUX, Market
from dev.karpenter_bench.bill import RATE
from veneer.files.catalog import load_catalog

__all__ = ["ON_DEMAND", "REGION", "SPOT", "ZONES", "BenchMarket", "Product"]

REGION = "us-east-1"  # the one whose list prices Karpenter has built in
ZONES = tuple(f"{REGION}{letter}" for letter in "abc")

# List prices of the `large` size, in $/h. In these families the price is proportional to the vCPUs.
_LARGE = {
    "c5": 0.085,
    "c6a": 0.0765,
    "c6g": 0.068,
    "c6i": 0.085,
    "m4": 0.1,
    "m5": 0.096,
    "m6a": 0.0864,
    "m6g": 0.077,
    "m6i": 0.096,
    "m7i": 0.1008,
    "r5": 0.126,
    "r6a": 0.1134,
}
_ANY_OTHER_LARGE = 0.1


class Product(NamedTuple):
    name: str
    vcpus: int
    hypervisor: str = "nitro"

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def list_price(self) -> float:
        return round(_LARGE.get(self.family, _ANY_OTHER_LARGE) * self.vcpus / 2, 6)

    def price(self, capacity_type: str, zone: str) -> float:
        """Spot is 28-51% of list, by type and zone, and the same in every run."""
        if capacity_type == ON_DEMAND:
            return self.list_price
        return round(self.list_price * (28 + zlib.crc32(f"{self.name} {zone}".encode()) % 24) / 100, 6)


class BenchMarket(Market):
    """A dozen families, up to `largest` vCPUs. Under `every_type`, the other families' prices are made up."""

    def __init__(self, largest: int = 32, every_type: bool = False) -> None:
        self.plan_share = {"Compute": RATE, "EC2Instance": RATE}
        self.products = {
            each.name: Product(each.name, each.vcpus, each.labels.get("instance-hypervisor", ""))
            for each in load_catalog().types
            if every_type or (each.family in _LARGE and each.vcpus <= largest)
        }

    def names(self) -> list[str]:
        return list(self.products)

    def list_price(self, name: str, operation: str = LINUX, dedicated: bool = False) -> float:
        return self.products[name].list_price

    def spot_history(self, name: str, zone: str) -> list[float]:
        return [self.products[name].price(SPOT, REGION + zone[-1])]
