"""Whether a commitment can be relied on. It is decided here, once, for overlays and cover pools alike."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import NamedTuple

from veneer.savings.commitments.usage import Scope, Target, Usage
from veneer.savings.steering.situation import Situation
from veneer.times import DAY, MINUTE, format_duration

_LONGEST_DOUBT = DAY  # after this, a commitment that nobody can see is taken to have ended
_RENEWAL_GAP = MINUTE  # a purchase that starts this soon after another ends is its renewal
_ACTIVATION = 30 * MINUTE  # AWS may list a renewal as unpaid for a while after its start
GONE = "the commitment is gone"


class Status(StrEnum):
    LIVE = "live"
    IN_DOUBT = "in doubt"
    PAUSED = "paused"
    ENDED = "ended"


class Standing(NamedTuple):
    status: Status
    cause: str = ""
    since: float | None = None  # when the doubt began. None if the source has not been asked yet
    lapsed: bool = False  # the doubt has outlasted overlays.staleGrace, so discounts go
    outlook: str = ""  # what the doubt means for a discount

    @property
    def reason(self) -> str:
        return f"{self.outlook}: {self.cause}" if self.outlook else self.cause


class Trace(NamedTuple):
    """What a stored overlay or cover pool remembers of its commitment, so that a restart loses no clock."""

    target: Target
    held_since: float | None
    ends: float | None = None


class Standings:
    def __init__(self, situation: Situation, ends: Mapping[Target, float], traces: Iterable[Trace]) -> None:
        """`ends` is when each commitment runs out, as of the last good reading."""
        self._situation, self._usage, self._now = situation, situation.reported, situation.now
        self._held_since: dict[Target, float] = {}
        remembered = {}
        for target, since, end in traces:
            if since:
                self._held_since[target] = min(since, self._held_since.get(target, self._now))
            if end:
                remembered[target] = end
        unconfirmed = {
            t: end for t, end in (remembered | dict(ends)).items() if self._usage.doubt(t.kind, self._now)
        }
        self.ends = unconfirmed | _ends(situation.observed.usage or Usage())
        self._decided: dict[Target, Standing] = {}

    def of(self, target: Target) -> Standing:
        if target not in self._decided:
            self._decided[target] = self._decide(target)
        return self._decided[target]

    def of_scope(self, scope: Scope) -> Standing:
        """RIs can leave one zone while others of their type remain."""
        standing = self.of(scope.target)
        if standing.status is Status.LIVE and scope.zone not in self._usage.by_zone(scope.target):
            return Standing(Status.ENDED, GONE)
        return standing

    def doubted(self, target: Target, why: str) -> Standing:
        """Unknown is not zero, but no discount may outlive its commitment for long."""
        return self._in_doubt(why, self._held_since.get(target, self._now))

    def _decide(self, target: Target) -> Standing:
        if self._situation.paused:
            return Standing(Status.PAUSED, "paused", self._held_since.get(target))
        if self._is_renewing(target):
            return self.doubted(target, "a renewal is due to start, and AWS doesn't list it as active yet")
        if self.ends.get(target, math.inf) <= self._now or self._usage.is_gone(target, self._now):
            return Standing(Status.ENDED, GONE)
        if self._situation.observed.usage is None:
            return self._in_doubt("commitments were not read", self._held_since.get(target))
        if doubt := self._usage.doubt_about(target, self._now):
            return self.doubted(target, doubt)
        return Standing(Status.LIVE)

    def _in_doubt(self, why: str, since: float | None) -> Standing:
        if since is None:
            return Standing(Status.IN_DOUBT, why)
        grace, lasted = self._situation.config.overlays.stale_grace, self._now - since
        if lasted >= max(grace, _LONGEST_DOUBT):
            return Standing(Status.ENDED, why, since, True, f"in doubt for {format_duration(lasted)}")
        if lasted >= grace:
            return Standing(Status.IN_DOUBT, why, since, True, "withdrawn after staleGrace")
        return Standing(
            Status.IN_DOUBT, why, since, False, f"held for another {format_duration(grace - lasted)}"
        )

    def _is_renewing(self, target: Target) -> bool:
        return any(
            each.starts and each.starts - _RENEWAL_GAP <= self._now < each.starts + _ACTIVATION
            for each in self._usage.upcoming
            if each.usable and each.scope.target == target
        )


def _ends(usage: Usage) -> dict[Target, float]:
    """When the last of each target's commitments runs out, renewals included."""
    ends: dict[Target, float] = {}
    for holding in (*usage.holdings, *usage.upcoming):
        target = holding.scope.target
        if holding.usable and (holding.starts or 0) <= ends.get(target, 0) + _RENEWAL_GAP:
            ends[target] = max(ends.get(target, 0), holding.ends or math.inf)
    return ends
