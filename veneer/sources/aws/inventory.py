"""What an account owns, and what it runs."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.savings.commitments.billing import Commitment, Demand, Product
from veneer.savings.commitments.flexibility import SHARED
from veneer.savings.commitments.usage import COMPUTE, REGIONAL, Scope, family_plan, reservation
from veneer.sources.aws import calls, platforms
from veneer.sources.aws.api import Api, where

# No commitment covers spot or a Capacity Block. For the second of these it isn't documented, and counting
# it errs towards a fuller plan.
_ON_DEMAND = (None, "interruptible-capacity-reservation")
_AWAITED = ("queued", "payment-pending")


class Purchase(NamedTuple):
    commitment: Commitment  # without its rates
    ends: float
    dollars: float | None = 1.0  # what one unit of it costs an hour
    plan_id: str = ""
    arn: str = ""
    currency: str = "USD"
    awaited: float | None = None  # when it is to start, if it isn't active yet

    def holds(self, now: float) -> bool:
        return self.awaited is None and now < self.ends

    def is_changing(self, now: float) -> bool:
        """It is listed in a state whose time is up."""
        return now >= (self.ends if self.awaited is None else self.awaited)


class Fleet(NamedTuple):
    """One account's instances in one region."""

    ids: frozenset[str]
    on_demand: Counter[Demand]  # the empty places of capacity reservations too, which have no zone
    spot: Counter[Demand]


def regions(api: Api) -> list[str]:
    return api.read(calls.REGIONS, lambda row: [row["RegionName"]])


def plans(api: Api, states: tuple[str, ...] = ("active", *_AWAITED)) -> list[Purchase]:
    """Those that pay for EC2. Even a management account lists only its own."""

    def parse(row: Json) -> Iterator[Purchase]:
        if row["state"] in _AWAITED and not (row.get("start") and row.get("end")):
            return
        if (kind := row["savingsPlanType"]) == "Compute":
            target, region = COMPUTE, ""
        elif kind == "EC2Instance":
            target, region = family_plan(row["ec2InstanceFamily"]), row["region"]
        else:
            return
        plan = Commitment(Scope(target), float(row["commitment"]), account=api.account, region=region)
        starts, ends = (datetime.fromisoformat(row[when]).timestamp() for when in ("start", "end"))
        names = row["savingsPlanId"], row["savingsPlanArn"], row.get("currency", "USD")
        yield Purchase(plan, ends, 1.0, *names, awaited=starts if row["state"] in _AWAITED else None)

    return api.read(calls.PLANS, parse, states=list(states))


def reservations(api: Api, region: str) -> list[Purchase]:
    def parse(row: Json) -> Iterator[Purchase]:
        if row["State"] in _AWAITED and not (row.get("Start") and row.get("End")):
            return
        zone = REGIONAL if row["Scope"] == "Region" else row["AvailabilityZone"]
        reserved = Commitment(
            Scope(reservation(row["InstanceType"]), zone),
            row["InstanceCount"],
            account=api.account,
            region=region,
            platform=platforms.from_name(row["ProductDescription"]),
            tenancy=row["InstanceTenancy"],
        )
        awaited = row["Start"].timestamp() if row["State"] in _AWAITED else None
        yield Purchase(reserved, row["End"].timestamp(), _hourly(row), awaited=awaited)

    return api.read(calls.RESERVED, parse, region, Filters=where(state=["active", *_AWAITED]))


def _hourly(row: Json) -> float | None:
    """One RI's charges, with what was paid up front spread over its term."""
    recurring = sum(charge["Amount"] for charge in row.get("RecurringCharges", ()))
    up_front = row.get("FixedPrice", 0) * 3600 / row["Duration"] if row.get("Duration") else 0
    return float(recurring + row.get("UsagePrice", 0) + up_front) or None


def fleet(api: Api, region: str) -> Fleet:
    on_demand: Counter[Demand] = Counter()
    spot: Counter[Demand] = Counter()

    def count_instances(launch: Json) -> Iterator[str]:
        for row in launch["Instances"]:
            yield row["InstanceId"]
            zone, tenancy = row["Placement"]["AvailabilityZone"], row["Placement"].get("Tenancy", SHARED)
            platform = platforms.from_code(row.get("UsageOperation", platforms.PLAIN))
            demand = Demand(Product(row["InstanceType"], region, platform, tenancy), zone, api.account)
            if (lifecycle := row.get("InstanceLifecycle")) == "spot":
                spot[demand] += 1
            # A Dedicated Host or an Outpost is paid for whole, whatever runs on it.
            elif lifecycle in _ON_DEMAND and tenancy != "host" and not row.get("OutpostArn"):
                on_demand[demand] += 1

    def empty_places(row: Json) -> Iterator[tuple[Demand, int]]:
        payer = row.get("UnusedReservationBillingOwnerId") or row["OwnerId"]
        if (
            payer == api.account
            and row.get("ReservationType") != "capacity-block"
            and not row.get("OutpostArn")
        ):
            platform = platforms.from_name(row["InstancePlatform"])
            product = Product(row["InstanceType"], region, platform, row["Tenancy"])
            # Without a zone, as zonal RIs don't cover them.
            yield Demand(product, account=payer), row["AvailableInstanceCount"]

    # A pending instance is about to be billed. Auto Mode's nodes are hidden unless asked for.
    live = where(instance_state_name=["pending", "running"])
    ids = api.read(calls.INSTANCES, count_instances, region, Filters=live, IncludeManagedResources=True)
    for demand, count in api.read(calls.CAPACITY, empty_places, region, Filters=where(state=["active"])):
        on_demand[demand] += count
    return Fleet(frozenset(ids), +on_demand, spot)
