"""Turns each grant into a cover pool, with its limit and its state."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from veneer.savings.commitments.usage import Scope, Target
from veneer.savings.steering.cover.candidates import Candidate
from veneer.savings.steering.cover.pools import HOLDS, LAST_LAUNCH, POLICY, Cover, State
from veneer.savings.steering.cover.resting import OpenRoom, rest
from veneer.savings.steering.grants import Grant
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Status
from veneer.times import HOUR


class Granted(NamedTuple):
    candidate: Candidate
    grant: Grant | None  # None if a stored pool's commitment is not known
    at_list_price: float  # vCPUs


class Covers:
    """Every cover pool as it should be. `moving` names those that a move is filling or emptying."""

    def __init__(
        self,
        granted: Sequence[Granted],
        moving: Container[str],
        open_room: Mapping[str, OpenRoom],
        ends: Mapping[Target, float],
        situation: Situation,
    ) -> None:
        self._moving, self._before, self._situation = moving, open_room, situation
        self.pools: dict[str, Cover] = {}
        self.open_room: dict[str, OpenRoom] = {}
        self.due: list[float] = []  # the moments at which a pool will change although nothing happens
        # A commitment's limits together may buy one node beyond its room. This is how much of that is gone.
        self._beyond: dict[Scope, float] = defaultdict(float)
        for each in sorted(granted, key=lambda each: each.candidate.name not in moving):
            cover = self._cover(each)
            if cover and (each.candidate.stored or cover.limit):
                self.pools[cover.name] = _with_end(cover, ends)

    def _cover(self, granted: Granted) -> Cover | None:
        each, grant, at_list_price = granted
        cover, status = each.cover, each.standing.status
        if grant is None or each.barred:
            return self._shedding(each, each.barred, at_list_price)
        if cover.state is State.SHEDDING and status in (Status.PAUSED, Status.IN_DOUBT):
            stored = each.stored.spec.get("disruption") or {} if each.stored else {}
            return self._shedding(
                each, f"it was shedding already; {grant.reason}", 0, stored.get(POLICY) == HOLDS
            )
        if status is Status.PAUSED:
            return cover._replace(
                limit=_lowered(each, grant), state=State.PAUSED, since=each.standing.since, reason="paused"
            )
        if grant.vcpus < cover.holds or (status is Status.ENDED and not cover.holds):
            by_moves = each.name in self._moving and each.live
            return self._shedding(each, grant.reason, at_list_price, by_moves)
        if status is Status.ENDED:
            reason = f"{grant.reason}, but others pay for its nodes"
            return cover._replace(limit=0, state=State.FROZEN, since=each.standing.since, reason=reason)
        return self._in_doubt(each, grant) if status is Status.IN_DOUBT else self._active(each, grant)

    def _in_doubt(self, each: Candidate, grant: Grant) -> Cover:
        cover = each.cover._replace(limit=_lowered(each, grant), reason=grant.reason)
        if each.standing.since is None:  # the source has not been asked yet
            return cover
        return cover._replace(
            state=State.FROZEN if each.standing.lapsed else State.HELD, since=each.standing.since
        )

    def _active(self, each: Candidate, grant: Grant) -> Cover:
        cover, limit = each.cover, self._limit(each, grant)
        if limit > cover.holds and each.stored and not (each.launching or each.name in self._moving):
            found = rest(cover, self._before.get(each.name), self._situation)
            self.open_room |= {each.name: found.watched} if found.watched else {}
            self.due += [found.due] if found.due else []
            if found.since:
                reason = "its room is closed for a moment, so that its parent's nodes can shrink"
                return cover._replace(
                    limit=each.counted, state=State.RESTING, since=found.since, reason=reason
                )
        return cover._replace(limit=limit, state=State.ACTIVE, since=None, reason=grant.reason)

    def _limit(self, each: Candidate, grant: Grant) -> int:
        """A limit counts vCPUs, but some vCPUs cost more than others.

        So open only as much as the dearest type could fill while passing the commitment by one node at most.
        """
        tariff, holds = each.tariff, each.cover.holds
        room = (grant.vcpus - holds) * (tariff.dearest if each.launching else tariff.usual)
        safe = holds + tariff.surely_buys(room + max(0, tariff.dearest_node - self._beyond[each.scope]))
        limit = _steady(each, min(grant.vcpus, safe))
        if limit < each.counted:
            # Under a limit between 0 and its use, Karpenter picks the pool and then fails to launch.
            limit = each.counted if each.counted <= min(safe, each.cover.limit) else 0
        self._beyond[each.scope] += max(0, (limit - holds) * tariff.dearest - room)
        return limit

    def _shedding(
        self, each: Candidate, reason: str, at_list_price: float, by_moves: bool = False
    ) -> Cover | None:
        """The pool with a limit of 0, or None if it can be deleted.

        It can once it is empty, and has been closed for so long that no launch is still on its way.
        """
        situation, cover = self._situation, each.cover
        gone = cover.state is State.SHEDDING and not (
            cover.limit or each.counted or situation.claims[each.name]
        )
        if gone and (cover.since or 0) + LAST_LAUNCH <= situation.now and _may_delete(situation):
            return None
        if by_moves:
            cover = cover._replace(disruption=cover.disruption | {POLICY: HOLDS})
        cost = sum(map(situation.price, each.nodes)) * at_list_price / (cover.holds or 1)
        cover = cover.shedding(reason, situation.now)._replace(dollars_at_list=round(cost, 4))
        self.due.append((cover.since or 0) + LAST_LAUNCH)
        return cover


def _may_delete(situation: Situation) -> bool:
    """Not while we can't see its nodes, and not while it holds the only record of a pause."""
    return not (situation.observed.blind or (situation.paused and situation.observed.no_overlays))


def _lowered(each: Candidate, grant: Grant) -> int:
    """A limit that is never above the stored one, nor between 0 and what the pool already holds."""
    limit = min(each.cover.limit, max(grant.vcpus, each.counted))
    return limit if limit >= each.counted and grant.vcpus >= each.cover.holds else 0


def _steady(each: Candidate, wanted: int) -> int:
    """Each write makes Karpenter price every type again. So while the pool still has room for its largest
    node, raise its limit only in steps of that size."""
    stored, tariff = each.cover.limit, each.tariff
    step = tariff.largest if each.open >= tariff.largest else tariff.smallest
    return stored if stored and each.counted <= stored < wanted < stored + step else wanted


def _with_end(cover: Cover, ends: Mapping[Target, float]) -> Cover:
    """Lumina's end dates waver by minutes, which is not worth a write."""
    if cover.scope is None or (end := ends.get(cover.scope.target)) is None:
        return cover
    if end == math.inf:
        return cover._replace(ends=None)
    return cover if abs(end - (cover.ends or 0)) < HOUR else cover._replace(ends=math.ceil(end))
