"""The planner's inputs as the first release built them, at the import paths that `moved.py` keeps.

Each class here extends today's, so the planner takes it as it is. It takes the arguments of the first
release in their order, and today's by keyword. Nothing in Veneer uses this module.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self

from veneer.config import Config
from veneer.files.scrape import Scrape
from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments import ledger, usage
from veneer.savings.commitments.flexibility import LINUX, SHARED, units
from veneer.savings.commitments.ledger import LAUNCH, TERMINATION
from veneer.savings.commitments.usage import REGIONAL, Balance, Census, Group, Kind, Scope, Target
from veneer.savings.steering.discount import thresholds
from veneer.sources.lumina import scrape as scrapes

_NO_IDS = Census()


class _AlsoTodays(type):
    """Lets `isinstance` accept the tuples that today's code returns."""

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, next(base for base in cls.__mro__ if "_fields" in vars(base)))


class _Tuple(metaclass=_AlsoTodays):
    """Keeps the fields that today's tuple lacks as attributes, through `_replace`, `copy` and `pickle`."""

    # Each such field, and the field of today's that is worked out from it.
    _FEEDS: Mapping[str, str] = {}

    def _replace(self: Any, /, **changes: Any) -> Any:
        former = {name: getattr(self, name) for name, fed in self._FEEDS.items() if fed not in changes}
        outdated = {fed for name, fed in self._FEEDS.items() if name in changes}
        current = {name: value for name, value in self._asdict().items() if name not in outdated}
        return type(self)(**current | former | changes)

    def __reduce__(self: Any) -> tuple[Any, ...]:
        return self._make, (tuple(self),), vars(self)

    def _keeping(self, **former: object) -> Self:
        vars(self).update({name: value for name, value in former.items() if value is not None})
        return self


class Usage(_Tuple, usage.Usage):
    """RIs were counted by family. Today they are counted by type and zone."""

    _FEEDS = dict.fromkeys(("reserved", "reserved_zones", "unreserved"), "reservations")

    def __new__(
        cls,
        refreshed: Mapping[str, float] = {},
        plans: Mapping[Target, Balance | None] = {},
        reserved: Mapping[str, Balance | None] | None = None,
        reserved_zones: Mapping[str, frozenset[str]] | None = None,
        instances: Mapping[Group, float] = {},
        unreserved: Mapping[str, Mapping[str, float]] | None = None,
        plan_rates: Mapping[str, float] = {},
        list_prices: Mapping[str, float] = {},
        partial: frozenset[Kind] = frozenset(),
        error: str = "",
        **todays: Any,
    ) -> Self:
        todays.setdefault("reservations", _by_scope(reserved or {}, reserved_zones or {}, unreserved or {}))
        todays |= {"instances": instances, "plan_rates": plan_rates, "list_prices": list_prices}
        made = cls._make(usage.Usage(refreshed, plans, partial=partial, error=error, **todays))
        return made._keeping(reserved=reserved, reserved_zones=reserved_zones, unreserved=unreserved)

    @cached_property
    def reserved(self) -> dict[str, Balance | None]:
        return super().reserved

    @cached_property
    def reserved_zones(self) -> dict[str, frozenset[str]]:
        return super().reserved_zones

    @cached_property
    def unreserved(self) -> dict[str, dict[str, float]]:
        """On-demand instances without an RI, by type and zone."""
        found: dict[str, dict[str, float]] = defaultdict(dict)
        for group, count in self.instances.items():
            if group.cost_type not in (usage.SPOT, usage.BY_RESERVATION):
                zones = found[group.instance_type]
                zones[group.zone] = zones.get(group.zone, 0) + count
        return dict(found)


def open_zones(zones: frozenset[str], unreserved: Mapping[str, float]) -> frozenset[str]:
    """Where a type's RIs may be spare. An instance without cover proves that none is spare for it."""
    return frozenset([REGIONAL]) if REGIONAL in zones and not unreserved else zones - {REGIONAL, *unreserved}


def _by_scope(
    reserved: Mapping[str, Balance | None],
    reserved_zones: Mapping[str, frozenset[str]],
    unreserved: Mapping[str, Mapping[str, float]],
) -> dict[Scope, Balance | None]:
    families: dict[str, list[Scope]] = defaultdict(list)
    for name in sorted(reserved_zones, key=units):
        scopes = [Scope(usage.reservation(name), zone) for zone in sorted(reserved_zones[name])]
        families[family_of(name)] += scopes
    balances: dict[Scope, Balance | None] = {}
    for family, scopes in families.items():
        if (owned := reserved.get(family)) is None:
            balances |= dict.fromkeys(scopes)
            continue
        # A family's count doesn't say which of its RIs are spare, so deal them out, the smallest type first.
        spare = dict.fromkeys(scopes, 0.0)
        places = [
            scope
            for scope in scopes
            if scope.zone
            in open_zones(reserved_zones[name := scope.target.instance_type], unreserved.get(name, {}))
        ]
        each, over = divmod(max(0, owned.remaining), len(places) or 1)
        spare |= {scope: each + min(1, max(0, over - turn)) for turn, scope in enumerate(places)}
        balances |= {scope: Balance(count, count) for scope, count in spare.items()}
        first, *others = scopes
        balances[first] = Balance(owned.commitment - sum(spare[scope] for scope in others), spare[first])
    return balances


def usage_in(scrape: Scrape, config: Config, now: float) -> Usage:
    return Usage._make(scrapes.usage_in(scrape, config, now))


class Change(NamedTuple):
    """It had no platform or tenancy, so programs unpack four fields."""

    time: float
    direction: int
    instance_type: str
    zone: str

    @property
    def platform(self) -> str:
        return LINUX

    @property
    def tenancy(self) -> str:
        return SHARED


class Activity(_Tuple, ledger.Activity):
    """It held launches and terminations. Today it holds the NodeClaims that they are read from."""

    _FEEDS = {"changes": "recent", "nodes": "claims"}  # noqa: RUF012 - never changed

    def __new__(
        cls,
        changes: Iterable[Change] | None = None,
        nodes: Mapping[tuple[str, str], int] | None = None,
        **todays: Any,
    ) -> Self:
        changes = None if changes is None else tuple(changes)
        todays.setdefault("recent", tuple(_claim(n, change) for n, change in enumerate(changes or ())))
        return cls._make(ledger.Activity(**todays))._keeping(changes=changes, nodes=nodes)

    def since(self, sampled: float, census: Census = _NO_IDS) -> list[Any]:
        return [Change(c.time, c.direction, c.instance_type, c.zone) for c in super().since(sampled, census)]

    @cached_property
    def changes(self) -> tuple[Change, ...]:
        return tuple(
            Change(time, direction, claim.instance_type, claim.zone)
            for claim in self.recent
            for direction, time in ((LAUNCH, claim.launched), (TERMINATION, claim.terminated))
            if time is not None and math.isfinite(time)
        )

    @cached_property
    def nodes(self) -> Mapping[tuple[str, str], int]:
        """By zone and, for on-demand nodes, family."""
        return Counter(
            (claim.zone, family_of(claim.instance_type) if claim.capacity_type == ON_DEMAND else "")
            for claim in self.claims
            if claim.instance_type and claim.capacity_type
        )


def _claim(number: int, change: Change) -> NodeClaim:
    """One that makes this change, and no other."""
    launched, terminated = (change.time, None) if change.direction == LAUNCH else (-math.inf, change.time)
    return NodeClaim(f"change-{number}", change.instance_type, ON_DEMAND, change.zone, launched, terminated)


class Ledger(ledger.Ledger):
    """It was also told of NodeClaims one at a time."""

    def record(self, claim: NodeClaim) -> None:
        self._claims[claim.uid] = claim

    def remove(self, uid: str, now: float) -> None:
        self.sync([claim for claim in self._claims.values() if claim.uid != uid], now)

    def activity(self, now: float) -> Activity:
        return Activity._make(super().activity(now))


class Shape(_Tuple, thresholds.Shape):
    """It could name a zone to leave out. Today's overlays leave none out."""

    _FEEDS = {"left_out": ""}  # noqa: RUF012 - never changed

    def __new__(
        cls,
        zones: tuple[str, ...] = (),
        use_unknown: bool = False,
        held_since: float | None = None,
        left_out: str = "",
        **todays: Any,
    ) -> Self:
        return cls._make(thresholds.Shape(zones, use_unknown, held_since, **todays))._keeping(
            left_out=left_out
        )

    left_out = ""


class Loop(NamedTuple):
    """A family's recent withdrawals, in `Memory.loops`. Today's planner takes them, and starts afresh."""

    last: float
    rounds: int = 1
    left_out: str = ""
