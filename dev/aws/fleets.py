"""The instances that Karpenter launches in one account and region, and what can befall them."""

import itertools
import random
import threading
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from fnmatch import fnmatch
from typing import Literal, NamedTuple

from dev.aws.account import Account
from dev.aws.market import LINUX
from veneer.karpenter.fields import Json

ON_DEMAND, SPOT = "on-demand", "spot"
SECURITY_GROUP = "sg-0bench"
Fate = Literal["launch", "terminate", "warned", "reclaimed"]
_WARNING_SECONDS = 120


def subnet(zone: str) -> str:
    return f"subnet-0{zone[-1]}"


def zone_id(zone: str) -> str:
    return f"use1-az{'abc'.index(zone[-1]) + 1}"


class Offer(NamedTuple):
    """One override of a CreateFleet request."""

    instance_type: str
    zone: str
    image: str = ""
    priority: float = 0


class Fleet(NamedTuple):
    capacity_type: str
    offers: Sequence[Offer]
    strategy: str = "lowest-price"
    tags: Mapping[str, str] = {}


class Instance(NamedTuple):
    id: str
    offer: Offer
    fleet: Fleet
    price: float

    @property
    def pool(self) -> str:
        return self.fleet.tags.get("karpenter.sh/nodepool", "")

    @property
    def cluster(self) -> str:
        return self.fleet.tags.get("eks:eks-cluster-name", "")


class Shortage(NamedTuple):
    """What EC2 can't launch, as shell patterns, and the error that it then gives."""

    instance_type: str = "*"
    capacity_type: str = "*"
    zone: str = "*"
    code: str = "InsufficientInstanceCapacity"

    def stops(self, offer: Offer, capacity_type: str) -> bool:
        return (
            fnmatch(offer.instance_type, self.instance_type)
            and fnmatch(capacity_type, self.capacity_type)
            and fnmatch(offer.zone, self.zone)
        )


class Outcome(NamedTuple):
    instance: Instance | None
    errors: dict[Offer, str]  # EC2's code for each offer that it tried in vain


class Fleets:
    def __init__(self, account: Account, region: str) -> None:
        self.account, self.region = account, region
        self.shortages: list[Shortage] = []
        self.listeners: list[Callable[[Fate, Instance], None]] = []
        self._running: dict[str, Instance] = {}
        self._numbers = itertools.count(1)
        self._ties = random.Random(0)
        self._lock = threading.Lock()

    @property
    def instances(self) -> list[Instance]:
        return list(self._running.values())

    def launch(self, fleet: Fleet) -> Outcome:
        """Tries the offers by priority under a prioritized strategy, and otherwise by their real price."""

        def price(offer: Offer) -> float:
            if fleet.capacity_type == SPOT:
                return self.account.market.spot_history(offer.instance_type, offer.zone)[0]
            return self.account.market.list_price(offer.instance_type)

        def rank(offer: Offer) -> tuple[float, float]:
            return offer.priority if "prioritized" in fleet.strategy else price(offer), self._ties.random()

        errors = {}
        for offer in sorted(fleet.offers, key=rank):
            if codes := [each.code for each in self.shortages if each.stops(offer, fleet.capacity_type)]:
                errors[offer] = codes[0]
                continue
            instance = Instance(f"i-f{next(self._numbers):016x}", offer, fleet, price(offer))
            with self._lock:
                self._running[instance.id] = instance
                self.account.instances[self.region].append(_described(instance))
            self._tell("launch", instance)
            return Outcome(instance, errors)
        return Outcome(None, errors)

    def terminate(self, instance_id: str) -> bool:
        """False if it was gone already."""
        with self._lock:
            instance = self._running.pop(instance_id, None)
            listed = self.account.instances
            listed[self.region] = [each for each in listed[self.region] if each["InstanceId"] != instance_id]
        if instance:
            self._tell("terminate", instance)
        return bool(instance)

    def interrupt(self, instance: Instance) -> None:
        """As with spot: a warning now, and two minutes later the instance is taken, drained or not."""

        def reclaim() -> None:
            if self.terminate(instance.id):
                self._tell("reclaimed", instance)

        self._tell("warned", instance)
        timer = threading.Timer(_WARNING_SECONDS, reclaim)
        timer.daemon = True
        timer.start()

    def _tell(self, fate: Fate, instance: Instance) -> None:
        for listener in self.listeners:
            listener(fate, instance)


def _described(instance: Instance) -> Json:
    offer = instance.offer
    spot = {"InstanceLifecycle": SPOT, "SpotInstanceRequestId": f"sir-{instance.id}"}
    return {
        "InstanceId": instance.id,
        "InstanceType": offer.instance_type,
        "ImageId": offer.image,
        "State": {"Code": 16, "Name": "running"},
        "LaunchTime": datetime.now(UTC),
        "Placement": {
            "AvailabilityZone": offer.zone,
            "AvailabilityZoneId": zone_id(offer.zone),
            "Tenancy": "default",
        },
        "UsageOperation": LINUX,
        "PrivateDnsName": instance.id,
        "SubnetId": subnet(offer.zone),
        "SecurityGroups": [{"GroupId": SECURITY_GROUP}],
        "Tags": [{"Key": key, "Value": value} for key, value in instance.fleet.tags.items()],
        **(spot if instance.fleet.capacity_type == SPOT else {}),
    }
