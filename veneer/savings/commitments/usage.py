"""Commitments, and how much of each is in use."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.times import format_duration

REGIONAL = ""  # the zone of an RI that applies in every zone

# Lumina's data types, and the age at which each has missed a refresh.
PLANS, RESERVATIONS, INSTANCES = "savings_plans", "reserved_instances", "ec2_instances"
STALE_AFTER = {PLANS: 3900, RESERVATIONS: 3900, INSTANCES: 900}

# What pays for an instance.
SPOT, UNCOVERED, BY_RESERVATION = "spot", "on_demand", "reserved_instance"
BY_FAMILY_PLAN, BY_COMPUTE_PLAN = "ec2_instance_savings_plan", "compute_savings_plan"


class Kind(StrEnum):
    RESERVED = "reserved-instance"
    EC2_INSTANCE = "ec2-instance-savings-plan"
    COMPUTE = "compute-savings-plan"


class Target(NamedTuple):
    """What one commitment overlay stands for."""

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


class Balance(NamedTuple):
    """The sum of one kind and scope: $/h for plans, instances for a family's RIs."""

    commitment: float
    remaining: float

    @property
    def utilization(self) -> float:
        # Rounded, so that 0.5 left of 10 is exactly at a threshold of 95.
        return round(100 - 100 * self.remaining / self.commitment, 6) if self.commitment > 0 else 100.0


class Group(NamedTuple):
    """Running instances that are alike."""

    instance_type: str
    zone: str
    cost_type: str


class Usage(NamedTuple):
    """One reading of Lumina. A balance of None is a commitment whose figures are missing."""

    refreshed: Mapping[str, float] = {}  # when Lumina last read each data type from AWS
    plans: Mapping[Target, Balance | None] = {}
    reserved: Mapping[str, Balance | None] = {}  # by family
    reserved_zones: Mapping[str, frozenset[str]] = {}  # by type
    instances: Mapping[Group, float] = {}  # empty if Lumina's instance series are switched off
    unreserved: Mapping[str, Mapping[str, float]] = {}  # on-demand instances without an RI, by type and zone
    plan_rates: Mapping[str, float] = {}  # $/h that a covered instance draws, by type
    list_prices: Mapping[str, float] = {}
    partial: frozenset[Kind] = frozenset()  # kinds with a series that can't be placed
    error: str = ""

    @property
    def targets(self) -> list[Target]:
        return [*self.plans, *map(reservation, self.reserved_zones)]

    def balance(self, target: Target) -> Balance | None:
        return self.reserved.get(target.family) if target.kind is Kind.RESERVED else self.plans.get(target)

    def owns(self, target: Target) -> bool:
        return target in self.plans or target.instance_type in self.reserved_zones

    def doubt(self, kind: Kind, now: float) -> str:
        """Why figures of this kind can't be trusted, or nothing if they can."""
        if self.error:
            return self.error
        for data_type in (RESERVATIONS if kind is Kind.RESERVED else PLANS, INSTANCES):
            if data_type not in self.refreshed:
                return f"Lumina reports no {data_type} data for this account and region"
            if (age := now - self.refreshed[data_type]) > STALE_AFTER[data_type]:
                return f"Lumina's {data_type} data is stale: {format_duration(age)} old"
        return ""

    def doubts(self, now: float) -> list[str]:
        return sorted({self.doubt(kind, now) for kind in Kind} - {""})


def open_zones(zones: frozenset[str], unreserved: Mapping[str, float]) -> frozenset[str]:
    """Where a type's RIs may be spare. An instance without cover proves that none is spare for it."""
    if REGIONAL in zones and not unreserved:
        return frozenset([REGIONAL])
    return zones - {REGIONAL, *unreserved}
