"""An organization's commitments and their use, at one moment. It belongs to no one cluster.

This is also the published format. A field that has a default may be added, as readers pass over those that
they don't know. Any other change needs a new FORMAT.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, NamedTuple

from pydantic import Field, FiniteFloat

from veneer.config.sources import Sharing
from veneer.diagnosis import Result
from veneer.savings.commitments.usage import EmptyCapacity, Kind, Nodes, Scope, Target

FORMAT = 1

Amount = Annotated[FiniteFloat, Field(ge=0)]
Hours = Mapping[int, Mapping[Kind, Amount]]  # the percent used of each kind, by the hour's start


@dataclass(frozen=True)
class Held:
    """One plan or purchase of RIs. It may be queued, or just over."""

    scope: Scope
    account: str
    region: str  # empty for a Compute plan
    platform: str
    tenancy: str
    committed: Amount
    used: Amount
    ends: FiniteFloat
    dollars: Amount | None
    starts: FiniteFloat | None = None  # only for one that isn't active yet
    partial_cost: bool = False
    doubt: str = ""  # why `used` is not to be trusted

    def holds(self, now: float) -> bool:
        return self.starts is None and now < self.ends


@dataclass(frozen=True)
class Gap:
    """Something that could not be read."""

    data_type: str
    account: str
    region: str  # empty for all regions
    why: str


class Waiting(NamedTuple):
    """What instances that run at list price would take of a commitment, in its own unit, if it had room."""

    target: Target
    region: str  # the commitment's
    amount: Amount


@dataclass(frozen=True)
class SharingGroup:
    """Accounts that share their discounts."""

    waiting: Sequence[Waiting] = ()
    notes: Sequence[str] = ()


@dataclass(frozen=True)
class Cluster:
    account: str
    region: str
    name: str
    pools: Mapping[str, Nodes]


@dataclass(frozen=True)
class Summary:
    """What every cluster needs."""

    time: FiniteFloat
    refreshed: Mapping[str, FiniteFloat]  # when each data type was asked for
    sharing: Sharing
    accounts: Sequence[str]
    regions: Sequence[str]
    commitments: Sequence[Held]
    gaps: Sequence[Gap] = ()
    groups: Mapping[str, SharingGroup] = field(default_factory=dict)
    clusters: Sequence[Cluster] = ()
    uncovered: Amount | None = None
    empty_capacity: Sequence[EmptyCapacity] = ()
    notes: Sequence[str] = ()
    checks: Sequence[Result] = ()  # the publisher's, for `veneer doctor` in each cluster
    hours: Hours = field(default_factory=dict)  # for the publisher, after a restart


class Running(NamedTuple):
    """Alike Linux instances on shared hardware."""

    instance_type: str
    zone: str
    cost_type: str
    number: Amount


@dataclass(frozen=True)
class Place:
    """What only the clusters of one account and region need."""

    account: str
    region: str
    ids: Mapping[str, Sequence[str]]  # by cluster. Other instances are under ""
    running: Sequence[Running]
    waiting: Sequence[Waiting]  # the part of their group's that comes from `running`


@dataclass(frozen=True)
class PlanRates:
    """The dearest rates of a group's plans for one target, to err on less room."""

    group: str
    target: Target
    platform: str
    tenancy: str
    dollars: Mapping[str, Amount]  # by type


@dataclass(frozen=True)
class Market:
    """What only the clusters of one region need."""

    region: str
    rates: Sequence[PlanRates]
    list_prices: Mapping[str, Amount]
    spot_prices: Mapping[str, Amount]  # of the cheapest zone. Zones' names differ between accounts


class Snapshot(NamedTuple):
    summary: Summary
    markets: Sequence[Market]
    places: Sequence[Place]
