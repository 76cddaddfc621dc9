"""The state of the stand-in AWS account: its instances and its commitment."""

import itertools
import random
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.market import Product
from dev.karpenter_bench.record import Record


class Offer(NamedTuple):
    """One override of a CreateFleet request."""

    instance_type: str
    zone: str
    image: str
    priority: float


class Fleet(NamedTuple):
    capacity_type: str
    strategy: str
    offers: Sequence[Offer]
    tags: Mapping[str, str]


class Instance(NamedTuple):
    id: str
    offer: Offer
    fleet: Fleet
    price: float
    launched: float

    @property
    def pool(self) -> str:
        return self.fleet.tags["karpenter.sh/nodepool"]


class Account:
    def __init__(
        self, products: Mapping[str, Product], commitment: Commitment | None, record: Record
    ) -> None:
        self.products = products
        self.commitment = commitment
        self._record = record
        self._instances: dict[str, Instance] = {}
        self._numbers = itertools.count(1)

    @property
    def instances(self) -> list[Instance]:
        return list(self._instances.values())

    def launch(self, fleet: Fleet) -> Instance:
        """By priority under a prioritized strategy, else by real price. Capacity never runs out."""

        def price(offer: Offer) -> float:
            return self.products[offer.instance_type].price(fleet.capacity_type, offer.zone)

        def rank(offer: Offer) -> tuple[float, float]:
            return offer.priority if "prioritized" in fleet.strategy else price(offer), random.random()

        offer = min(fleet.offers, key=rank)
        instance = Instance(f"i-{next(self._numbers):017x}", offer, fleet, price(offer), time.time())
        self._instances[instance.id] = instance
        self._record.add(
            "launch",
            id=instance.id,
            pool=instance.pool,
            type=offer.instance_type,
            vcpus=self.products[offer.instance_type].vcpus,
            zone=offer.zone,
            capacity=fleet.capacity_type,
            price=instance.price,
        )
        return instance

    def terminate(self, instance_id: str) -> None:
        if self._instances.pop(instance_id, None):
            self._record.add("terminate", id=instance_id)

    def end_commitment(self) -> None:
        self.commitment = None
        self._record.add("commitment-ended")
