"""What one account holds, as AWS describes it. Built by chaining; keywords replace AWS's own fields."""

import itertools
import time
from collections import defaultdict
from datetime import UTC, datetime
from typing import NamedTuple, Self

from dev.aws import market
from dev.aws.spend import Spend
from dev.cluster.lumina import REGION
from veneer.karpenter.fields import Json

YEAR = 365 * 24 * 3600
_numbers = itertools.count(1)


class Day(NamedTuple):
    """One day of the account's Savings Plans in Cost Explorer, in mean $/h."""

    by_ec2: float
    by_fargate: float
    unused: float
    by_hosts: float = 0


class Account:
    def __init__(self, number: str) -> None:
        self.number = number
        self.role = f"arn:aws:iam::{number}:role/veneer"
        self.external_id = ""
        self.market = market.Market()
        self.plans: list[Json] = []
        self.reserved: dict[str, list[Json]] = defaultdict(list)  # by region, like the next two
        self.instances: dict[str, list[Json]] = defaultdict(list)
        self.capacity: dict[str, list[Json]] = defaultdict(list)
        self.hosts: dict[str, list[Json]] = defaultdict(list)
        self.shares = True  # its discounts, as the billing preferences have it
        self.days: list[Day] = []  # the last is the day before yesterday
        self.days_by_plan: dict[str, list[Day]] = {}  # by ARN, in place of `days`
        self.spend = Spend()  # the rest of what Cost Explorer knows

    def plan(
        self, dollars: float, family: str = "", ends: float = 0, region: str = REGION, **more: object
    ) -> Self:
        name, end = f"{next(_numbers):08x}-0000-4000-8000-{self.number}", ends or time.time() + YEAR / 2
        plan = {
            "savingsPlanId": name,
            "savingsPlanArn": f"arn:aws:savingsplans::{self.number}:savingsplan/{name}",
            "savingsPlanType": "EC2Instance" if family else "Compute",
            "state": "active",
            "commitment": f"{dollars:.8f}",
            "currency": "USD",
            "start": stamp(end - YEAR),
            "end": stamp(end),
            "termDurationInSeconds": YEAR,
        }
        self.plans.append(plan | ({"ec2InstanceFamily": family, "region": region} if family else {}) | more)
        return self

    def reserve(
        self, count: int, name: str, zone: str = "", ends: float = 0, region: str = REGION, **more: object
    ) -> Self:
        """At half the list price, of which half is paid up front."""
        end, quarter = ends or time.time() + YEAR / 2, self.market.list_price(name) / 4
        reserved = {
            "ReservedInstancesId": f"{next(_numbers):08x}-0000-4000-8000-{self.number}",
            "InstanceType": name,
            "InstanceCount": count,
            "Scope": "Availability Zone" if zone else "Region",
            "ProductDescription": "Linux/UNIX",
            "InstanceTenancy": "default",
            "State": "active",
            "Start": datetime.fromtimestamp(end - YEAR, UTC),
            "End": datetime.fromtimestamp(end, UTC),
            "Duration": YEAR,
            "FixedPrice": quarter * YEAR / 3600,
            "UsagePrice": 0.0,
            "RecurringCharges": [{"Amount": quarter, "Frequency": "Hourly"}],
        }
        self.reserved[region].append(reserved | ({"AvailabilityZone": region + zone} if zone else {}) | more)
        return self

    def run(
        self,
        count: int,
        name: str,
        zone: str = "a",
        region: str = REGION,
        tenancy: str = "default",
        **more: object,
    ) -> Self:
        instance = {
            "InstanceType": name,
            "State": {"Name": "running"},
            "Placement": {"AvailabilityZone": region + zone, "Tenancy": tenancy},
            "UsageOperation": market.LINUX,
        }
        self.instances[region] += [
            {"InstanceId": f"i-{next(_numbers):017x}"} | instance | more for _ in range(count)
        ]
        return self

    def hold(self, empty: int, name: str, region: str = REGION, **more: object) -> Self:
        """A capacity reservation with this many empty places."""
        reservation = {
            "CapacityReservationId": f"cr-{next(_numbers):017x}",
            "OwnerId": self.number,
            "InstanceType": name,
            "InstancePlatform": "Linux/UNIX",
            "AvailabilityZone": f"{region}a",
            "Tenancy": "default",
            "AvailableInstanceCount": empty,
            "State": "active",
        }
        self.capacity[region].append(reservation | more)
        return self

    def allocate(self, family: str, region: str = REGION, **more: object) -> Self:
        """A Dedicated Host."""
        host = {
            "HostId": f"h-{next(_numbers):017x}",
            "OwnerId": self.number,
            "AvailabilityZone": f"{region}a",
            "HostProperties": {"InstanceFamily": family},
            "State": "available",
        }
        self.hosts[region].append(host | more)
        return self


def node_of(cluster: str, pool: str, launched: float = 0) -> Json:
    """The fields that show an instance to be Karpenter's, for `Account.run`."""
    tags = {
        "eks:eks-cluster-name": cluster,
        f"kubernetes.io/cluster/{cluster}": "owned",
        "karpenter.sh/nodepool": pool,
    }
    return {
        "Tags": [{"Key": key, "Value": value} for key, value in tags.items()],
        "LaunchTime": datetime.fromtimestamp(launched or time.time(), UTC),
    }


def stamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
