"""What the stand-in for EC2 sells, and at what price."""

import zlib
from typing import NamedTuple

from veneer.files.catalog import load_catalog

REGION = "us-east-1"  # the one whose list prices Karpenter has built in
ZONES = tuple(f"{REGION}{letter}" for letter in "abc")
ON_DEMAND, SPOT = "on-demand", "spot"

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
    memory_mib: int
    arch: str
    hypervisor: str
    enis: int
    ipv4_per_eni: int

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def list_price(self) -> float:
        return round(_LARGE.get(self.family, _ANY_OTHER_LARGE) * self.vcpus / 2, 6)

    def price(self, capacity_type: str, zone: str) -> float:
        """Spot is 33-42% of list, by type and zone, and the same in every run."""
        if capacity_type == ON_DEMAND:
            return self.list_price
        return round(self.list_price * (33 + zlib.crc32(f"{self.name} {zone}".encode()) % 10) / 100, 6)


def products(every_type: bool = False) -> dict[str, Product]:
    """A dozen families up to 32 vCPUs, which Karpenter prices quickly. Others' prices are made up."""
    found = (
        Product(
            t.name,
            t.vcpus,
            t.memory_mib,
            t.labels["arch"],
            t.labels.get("instance-hypervisor", ""),
            t.enis,
            t.ipv4_per_eni,
        )
        for t in load_catalog().types
    )
    return {p.name: p for p in found if every_type or (p.family in _LARGE and p.vcpus <= 32)}
