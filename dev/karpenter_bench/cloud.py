"""The account that a run's clusters share: the stand-in for AWS, with every change in the record."""

import math
import random
import threading
import time
from datetime import UTC, datetime
from typing import Self

from dev.aws import StandIn, karpenter_calls
from dev.aws.account import stamp
from dev.aws.fleets import ON_DEMAND, SPOT, Fate, Fleet, Fleets, Instance, Offer, Shortage
from dev.aws.interruptions import Queues
from dev.karpenter_bench.bill import Commitment
from dev.karpenter_bench.market import REGION, ZONES, BenchMarket
from dev.karpenter_bench.record import Record
from veneer.karpenter.fields import Json


class Cloud:
    def __init__(self, record: Record, market: BenchMarket) -> None:
        self.record, self.products = record, market.products
        self.aws = StandIn()
        self.environment = self.aws.environment | {"AWS_REGION": REGION}
        self.holdings = self.aws.account()
        self.holdings.market = market
        self.fleets = Fleets(self.holdings, REGION)
        self.fleets.listeners.append(self._note)
        self.aws.actions |= karpenter_calls.actions(self.fleets)
        self.aws.actions |= Queues(self.fleets, self.environment["AWS_ENDPOINT_URL"]).actions
        self._bought: list[Json] = []  # as AWS describes each commitment

    def __enter__(self) -> Self:
        self.aws.__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        self.aws.__exit__(*details)

    @property
    def instances(self) -> list[Instance]:
        return self.fleets.instances

    def buy(self, commitment: Commitment) -> None:
        if count := commitment.reserved_count:
            hourly = [{"Amount": commitment.dollars / count, "Frequency": "Hourly"}]
            self.holdings.reserve(
                count,
                commitment.reserved_type,
                commitment.zone.removeprefix(REGION),
                region=REGION,
                FixedPrice=0.0,
                RecurringCharges=hourly,
            )
            self._bought.append(self.holdings.reserved[REGION][-1])
        else:
            self.holdings.plan(commitment.dollars, commitment.family, region=REGION)
            self._bought.append(self.holdings.plans[-1])
        self.record.add("commitment", number=len(self._bought) - 1, terms=commitment._asdict())

    def end_commitment(self, number: int = 0, seconds: float = 0) -> None:
        """Commitments are numbered as they were bought. AWS shows the end at once, as it would a real one."""
        described, end = self._bought[number], time.time() + seconds
        is_plan = "savingsPlanId" in described
        described.update({"end": stamp(end)} if is_plan else {"End": datetime.fromtimestamp(end, UTC)})

        def retire() -> None:
            described["state" if is_plan else "State"] = "retired"
            self.record.add("commitment-ended", number=number)

        timer = threading.Timer(seconds, retire)
        timer.daemon = True
        timer.start()

    def sell_out(self, instance_type: str = "*", **more: str) -> None:
        """Takes the fields of a Shortage."""
        self.fleets.shortages.append(Shortage(instance_type, **more))

    def restock(self) -> None:
        self.fleets.shortages.clear()

    def interrupt(self, share: float = 1) -> None:
        """Takes back this share of the spot instances, rounded up."""
        spot = [each for each in self.instances if each.fleet.capacity_type == SPOT]
        for instance in random.Random(0).sample(spot, math.ceil(share * len(spot))):
            self.fleets.interrupt(instance)

    def run_outside(self, count: int, instance_type: str) -> None:
        """From now on, these on-demand machines run outside Kubernetes, in place of any earlier ones."""
        for instance in self.instances:
            if not instance.cluster:
                self.fleets.terminate(instance.id)
        for _ in range(count):
            self.fleets.launch(Fleet(ON_DEMAND, [Offer(instance_type, ZONES[0])]))

    def _note(self, fate: Fate, instance: Instance) -> None:
        details = {
            "cluster": instance.cluster,
            "pool": instance.pool,
            "type": instance.offer.instance_type,
            "vcpus": self.products[instance.offer.instance_type].vcpus,
            "zone": instance.offer.zone,
            "capacity": instance.fleet.capacity_type,
            "price": instance.price,
        }
        self.record.add(fate, id=instance.id, **(details if fate == "launch" else {}))
