"""What an account owns, and what it runs."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from veneer.karpenter.fields import Json
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import NODEPOOL
from veneer.savings.commitments.billing import Commitment, Demand, Product
from veneer.savings.commitments.flexibility import SHARED, units
from veneer.savings.commitments.usage import COMPUTE, REGIONAL, Nodes, Scope, family_plan, reservation
from veneer.sources.aws import calls, platforms
from veneer.sources.aws.api import Api, AwsError, where

# No commitment covers spot or a Capacity Block. For the second of these it isn't documented, and counting
# it errs towards a fuller plan.
_ON_DEMAND = (None, "interruptible-capacity-reservation")
_AWAITED = ("queued", "payment-pending")
HOST = "host"  # a tenancy

_POOL_TAGS = (NODEPOOL, "eks:kubernetes-node-pool-name")  # Karpenter's, and Auto Mode's
_CLUSTER_TAG, _OWNER_TAG = "eks:eks-cluster-name", "kubernetes.io/cluster/"


class Purchase(NamedTuple):
    commitment: Commitment  # without its rates
    ends: float
    dollars: float | None = 1.0  # what one unit of it costs an hour
    plan_id: str = ""
    arn: str = ""
    currency: str = "USD"
    awaited: float | None = None  # when it is to start, if it isn't active yet
    partial_cost: bool = False  # `dollars` lacks what was paid up front

    def holds(self, now: float) -> bool:
        return self.awaited is None and now < self.ends

    def is_changing(self, now: float) -> bool:
        """It is listed in a state whose time is up."""
        return now >= (self.ends if self.awaited is None else self.awaited)


class Fleet(NamedTuple):
    """One account's instances in one region."""

    ids: dict[str, list[str]]  # by the cluster whose Karpenter launched them. All others are under ""
    on_demand: Counter[Demand]
    spot: Counter[Demand]
    pools: dict[str, dict[str, Nodes]]  # by cluster and NodePool
    on_hosts: Counter[Demand]  # these cost nothing, as a Dedicated Host is paid for whole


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
        # An RI that came from a modification lists a fixed price of 0, whatever was paid for the original.
        partial = row.get("OfferingType") in ("Partial Upfront", "All Upfront") and not row.get("FixedPrice")
        yield Purchase(reserved, row["End"].timestamp(), _hourly(row), awaited=awaited, partial_cost=partial)

    return api.read(calls.RESERVED, parse, region, Filters=where(state=["active", *_AWAITED]))


def _hourly(row: Json) -> float | None:
    """One RI's charges, with what was paid up front spread over its term."""
    recurring = sum(charge["Amount"] for charge in row.get("RecurringCharges", ()))
    up_front = row.get("FixedPrice", 0) * 3600 / row["Duration"] if row.get("Duration") else 0
    return float(recurring + row.get("UsagePrice", 0) + up_front) or None


def fleet(api: Api, region: str) -> Fleet:
    found = Fleet(defaultdict(list), Counter(), Counter(), defaultdict(dict), Counter())

    def count_instances(launch: Json) -> Iterator[str]:
        for row in launch["Instances"]:
            zone, tenancy = row["Placement"]["AvailabilityZone"], row["Placement"].get("Tenancy", SHARED)
            platform = platforms.from_code(row.get("UsageOperation", platforms.PLAIN))
            product = Product(*map(sys.intern, (row["InstanceType"], region, platform, tenancy)))
            demand = Demand(product, sys.intern(zone), api.account)
            if (lifecycle := row.get("InstanceLifecycle")) == "spot":
                found.spot[demand] += 1
            elif tenancy == HOST:
                found.on_hosts[demand] += 1
            elif lifecycle in _ON_DEMAND and not row.get("OutpostArn"):  # an Outpost is paid for whole too
                found.on_demand[demand] += 1
            _note_cluster(row, found)
            yield row["InstanceId"]

    # A pending instance is about to be billed. Auto Mode's nodes are hidden unless asked for.
    live = where(instance_state_name=["pending", "running"])
    api.read(calls.INSTANCES, count_instances, region, Filters=live, IncludeManagedResources=True)
    return found


def _note_cluster(row: Json, found: Fleet) -> None:
    tags = {tag["Key"]: tag.get("Value", "") for tag in row.get("Tags", ())}
    pool = next((tags[key] for key in _POOL_TAGS if key in tags), "")
    owners = (key.removeprefix(_OWNER_TAG) for key in tags if key.startswith(_OWNER_TAG))
    cluster = pool and (tags.get(_CLUSTER_TAG) or next(owners, ""))
    found.ids[cluster].append(row["InstanceId"])
    if cluster:
        before = found.pools[cluster].get(pool, Nodes())
        launched = row["LaunchTime"].timestamp() if "LaunchTime" in row else 0
        found.pools[cluster][pool] = before.and_one(units(row["InstanceType"]), launched)


def empty_places(api: Api, region: str) -> list[tuple[Demand, int]]:
    """Those of the capacity reservations that the account pays for."""

    def parse(row: Json) -> Iterator[tuple[Demand, int]]:
        payer = row.get("UnusedReservationBillingOwnerId") or row["OwnerId"]
        if (
            payer == api.account
            and row.get("ReservationType") != "capacity-block"
            and not row.get("OutpostArn")
        ):
            platform = platforms.from_name(row["InstancePlatform"])
            product = Product(row["InstanceType"], region, platform, row["Tenancy"])
            yield Demand(product, row["AvailabilityZone"], payer), row["AvailableInstanceCount"]

    return api.read(calls.CAPACITY, parse, region, Filters=where(state=["active"]))


def hosts(api: Api, region: str) -> list[Demand] | None:
    """The Dedicated Hosts that are billed by the hour, each by its family. None if they may not be listed."""

    def parse(row: Json) -> Iterator[Demand]:
        paid_otherwise = row.get("HostReservationId") or row.get("OutpostArn")
        if row["State"] == "available" and row["OwnerId"] == api.account and not paid_otherwise:
            properties = row["HostProperties"]
            family = properties.get("InstanceFamily") or family_of(properties["InstanceType"])
            yield Demand(Product(family, region, tenancy=HOST), row["AvailabilityZone"], api.account)

    try:
        return api.read(calls.HOSTS, parse, region)
    except AwsError as error:
        if error.refused:  # a policy that was written for an earlier release lacks the right
            return None
        raise
