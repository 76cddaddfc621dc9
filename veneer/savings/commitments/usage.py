"""Commitments, and how much of each is in use."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.savings.commitments.flexibility import LINUX, SHARED
from veneer.times import format_duration

REGIONAL = ""  # the zone of an RI that applies in every zone

# The three kinds of data that a source reads. Each is stale once it is old enough to have missed one
# of Lumina's refreshes. The ages are in seconds.
PLANS, RESERVATIONS, INSTANCES = "savings_plans", "reserved_instances", "ec2_instances"
STALE_AFTER = {PLANS: 3900.0, RESERVATIONS: 3900.0, INSTANCES: 900.0}

# What pays for an instance.
SPOT, UNCOVERED, BY_RESERVATION = "spot", "on_demand", "reserved_instance"
BY_FAMILY_PLAN, BY_COMPUTE_PLAN = "ec2_instance_savings_plan", "compute_savings_plan"


class Kind(StrEnum):
    """The kinds of commitment, in the order in which AWS applies them."""

    RESERVED = "reserved-instance"
    EC2_INSTANCE = "ec2-instance-savings-plan"
    COMPUTE = "compute-savings-plan"


PAID_BY = {Kind.RESERVED: BY_RESERVATION, Kind.EC2_INSTANCE: BY_FAMILY_PLAN, Kind.COMPUTE: BY_COMPUTE_PLAN}


class Target(NamedTuple):
    """Commitments that are steered as one: the Compute plans, one family's plans, or one type's RIs."""

    kind: Kind
    family: str = ""
    instance_type: str = ""

    def __str__(self) -> str:
        if self.kind is Kind.RESERVED:
            return f"{self.instance_type} Reserved Instances"
        return f"{self.family} EC2 Instance Savings Plans" if self.family else "Compute Savings Plans"


COMPUTE = Target(Kind.COMPUTE)


def family_plan(family: str) -> Target:
    return Target(Kind.EC2_INSTANCE, family)


def reservation(instance_type: str) -> Target:
    return Target(Kind.RESERVED, family_of(instance_type), instance_type)


class Scope(NamedTuple):
    """Commitments that can stand in for each other: a target, or its RIs in one zone."""

    target: Target
    zone: str = REGIONAL

    def __str__(self) -> str:
        return f"{self.target} in {self.zone}" if self.zone else str(self.target)


class Balance(NamedTuple):
    """A plan is measured in $/h. RIs are measured in instances of their own type, fractions included."""

    commitment: float
    remaining: float

    @property
    def utilization(self) -> float:
        # Rounded, so that 0.5 left of 10 is exactly at a threshold of 95.
        return round(100 - 100 * self.remaining / self.commitment, 6) if self.commitment > 0 else 100.0


def total(balances: Iterable[Balance | None]) -> Balance | None:
    """The sum of the balances. It is None, for unknown, if one of them is unknown or there are none."""
    parts = list(balances)
    known = [part for part in parts if part]
    return Balance(*map(sum, zip(*known, strict=True))) if parts and known == parts else None


class Group(NamedTuple):
    """Running instances that are alike."""

    instance_type: str
    zone: str
    cost_type: str


class Sku(NamedTuple):
    """What decides the rate of a node in the cluster's region."""

    instance_type: str
    platform: str = LINUX
    tenancy: str = SHARED


class Holding(NamedTuple):
    """One plan, or one purchase of RIs. A field is None where the source doesn't tell."""

    scope: Scope
    committed: float | None
    used: float | None
    ends: float | None = None
    dollars: float | None = 1.0  # what one unit of it costs an hour
    usable: bool = True  # by this cluster's nodes
    starts: float | None = None  # only for one that is bought, and not active yet
    account: str = ""  # its owner
    region: str = ""  # empty for a Compute plan
    partial_cost: bool = False  # `dollars` lacks what was paid up front


class EmptyCapacity(NamedTuple):
    """The places of a capacity reservation that are paid for, and hold no instance."""

    instance_type: str
    zone: str
    empty: int
    dollars: float  # an hour, for all of them, at list price


class Nodes(NamedTuple):
    """The nodes of one NodePool, as EC2 lists them."""

    number: int = 0
    units: float = 0  # their size together, by AWS's normalization factors
    newest: float = 0  # when the last was launched

    def and_one(self, units: float, launched: float) -> "Nodes":
        return Nodes(self.number + 1, self.units + units, max(self.newest, launched))


class Peer(NamedTuple):
    """A cluster that gets the same discounts, known by the tags that Karpenter puts on its instances."""

    name: str  # with its account and region
    region: str
    pools: Mapping[str, Nodes]
    instances: frozenset[str] = frozenset()  # only in the reader's account and region, for it to find itself


class Census(NamedTuple):
    """Which instances a reading has counted."""

    present: frozenset[str] = frozenset()
    asked: frozenset[str] | None = frozenset()  # the ids that the source was asked about. None means all

    def counted(self, instance_id: str) -> bool | None:
        answers = instance_id and (self.asked is None or instance_id in self.asked)
        return instance_id in self.present if answers else None


class _Figures(NamedTuple):
    """The fields of `Usage`. They stand apart because a NamedTuple can't have a cached property."""

    refreshed: Mapping[str, float] = {}  # when each data type was last read from AWS
    plans: Mapping[Target, Balance | None] = {}
    reservations: Mapping[Scope, Balance | None] = {}
    instances: Mapping[Group, float] = {}  # in this account and region; empty if the source shows none
    census: Census = Census()
    queued: Mapping[Target, float] = {}  # what instances elsewhere would take of a commitment's new room
    holdings: tuple[Holding, ...] = ()  # all that the source saw, for the money and the end dates
    plan_rates: Mapping[str, float] = {}  # $/h that a covered instance draws, by type
    list_prices: Mapping[str, float] = {}
    spot_prices: Mapping[str, float] = {}
    partial: frozenset[Kind] = frozenset()  # kinds that may lack a commitment, as a series was unreadable
    suspect: Mapping[Target, str] = {}  # why a balance is None
    ended: frozenset[Target] = frozenset()  # known to be over, whatever else is in doubt
    notes: tuple[str, ...] = ()  # for the user: what was left out, and how to include it
    stale_after: Mapping[str, float] = STALE_AFTER
    source: str = "Lumina"
    error: str = ""
    rates: Mapping[Target, Mapping[Sku, float]] = {}  # like `plan_rates`, for each plan and platform
    upcoming: tuple[Holding, ...] = ()  # queued, or waiting for its payment
    unread: Mapping[Kind, str] = {}  # why `holdings` may lack some of a kind, in any account or region
    uncovered: float | None = None  # the $/h, at list price, of the on-demand instances that nothing covers
    empty_capacity: tuple[EmptyCapacity, ...] = ()
    peers: tuple[Peer, ...] = ()  # this cluster is among them


class Usage(_Figures):
    """One reading of a source, as this cluster can use it. A balance of None is unknown."""

    @property
    def targets(self) -> list[Target]:
        return list(self._by_target)

    @property
    def balances(self) -> dict[Scope, Balance | None]:
        return {**{Scope(target): balance for target, balance in self.plans.items()}, **self.reservations}

    @property
    def reserved(self) -> dict[str, Balance | None]:
        """RIs by family."""
        families: dict[str, list[Balance | None]] = {}
        for scope, balance in self.reservations.items():
            families.setdefault(scope.target.family, []).append(balance)
        return {family: total(parts) for family, parts in families.items()}

    @property
    def reserved_zones(self) -> dict[str, frozenset[str]]:
        """By type."""
        return {
            target.instance_type: frozenset(zones)
            for target, zones in self._by_target.items()
            if target.kind is Kind.RESERVED
        }

    def with_balances(self, changed: Mapping[Scope, Balance | None]) -> "Usage":
        return self._replace(
            plans={target: changed.get(Scope(target), old) for target, old in self.plans.items()},
            reservations={scope: changed.get(scope, old) for scope, old in self.reservations.items()},
        )

    def by_zone(self, target: Target) -> dict[str, Balance | None]:
        return dict(self._by_target.get(target, {}))

    @cached_property
    def _by_target(self) -> dict[Target, dict[str, Balance | None]]:
        """A pass asks about each commitment several times, and there may be hundreds."""
        found: dict[Target, dict[str, Balance | None]] = {}
        for (target, zone), balance in self.balances.items():
            found.setdefault(target, {})[zone] = balance
        return found

    def balance(self, target: Target) -> Balance | None:
        return total(self.by_zone(target).values())

    def owns(self, target: Target) -> bool:
        return bool(self.by_zone(target))

    def is_gone(self, target: Target, now: float) -> bool:
        """Absence proves it only in a reading that is fresh and whole."""
        unsure = self.doubt(target.kind, now) or target.kind in self.partial
        return target in self.ended or not (unsure or self.owns(target))

    def doubt(self, kind: Kind, now: float) -> str:
        """Why figures of this kind can't be trusted, or nothing if they can."""
        if self.error:
            return self.error
        for data_type in (RESERVATIONS if kind is Kind.RESERVED else PLANS, INSTANCES):
            if data_type not in self.refreshed:
                missing = f"{self.source} reports no {data_type} data for this account and region"
                return self.unread.get(kind, missing)
            if (age := now - self.refreshed[data_type]) > self.stale_after[data_type]:
                return (
                    f"{self.source}'s {data_type} data is stale: {format_duration(age)} old, "
                    f"and commitments.staleAfter allows {format_duration(self.stale_after[data_type])}"
                )
        return ""

    def doubt_about(self, target: Target, now: float) -> str:
        incomplete = self.suspect.get(target, f"{self.source}'s figures for it are incomplete")
        return self.doubt(target.kind, now) or ("" if self.balance(target) else incomplete)

    def doubts(self, now: float) -> list[str]:
        of_kinds = (self.doubt(kind, now) for kind in Kind)
        return sorted({*of_kinds, *self.suspect.values(), *self.unread.values()} - {""})


def in_order_of_cover(scope: Scope) -> tuple[int, bool, Scope]:
    """A key that sorts as AWS applies commitments: zonal RIs, regional RIs, family plans, Compute plans."""
    return list(Kind).index(scope.target.kind), not scope.zone, scope
