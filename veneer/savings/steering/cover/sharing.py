"""Shares every commitment out among the cover pools, within each parent's `veneer.io/cover-cpu`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from veneer.savings.commitments.usage import Scope, in_order_of_cover
from veneer.savings.steering.cover import sizing
from veneer.savings.steering.cover.pools import Cover, State
from veneer.savings.steering.cover.sizing import Candidate
from veneer.savings.steering.situation import Situation

_PAST_CAP = "its parent's cover pools hold more than veneer.io/cover-cpu"
_PAST_SHARE = "it holds more than the commitment has left for it"


class Shares(NamedTuple):
    active: list[Cover]  # each with its new limit
    shedding: list[tuple[Cover, str]]  # and why
    promised: dict[Scope, float]  # room that is due to the pools, and that they haven't filled


def share_out(
    candidates: Sequence[Candidate], fixed: Sequence[Cover], caps: Mapping[str, int], situation: Situation
) -> Shares:
    """`fixed` are the pools whose limits are already decided. Narrower commitments are served first."""
    shares = Shares([], [], {})
    if not candidates:
        return shares
    candidates = sorted(candidates, key=lambda each: in_order_of_cover(each.scope))
    past_cap = _past_cap(candidates, caps)
    allowed = Counter(caps)  # the vCPUs by which each parent's cover pools may still grow
    for cover in fixed:
        allowed[cover.parent] -= max(cover.limit, cover.holds)
    for each in candidates:
        allowed[each.cover.parent] -= max(each.cover.holds, each.cover.limit * each.launching)
    left_by_others = situation.without(node for each in candidates for node in each.nodes).balances
    for scope, group in groupby(candidates, key=lambda each: each.scope):
        rivals = list(group)
        available, now, ours = (
            b[scope] for b in (left_by_others, situation.usage.balances, situation.shared.balances)
        )
        assert available and now and ours  # noqa: PT018 - a commitment in doubt has no candidates
        past_share = sizing.over_their_share(rivals, available.remaining, now.remaining)
        reasons = {each.cover.name: _PAST_SHARE for each in past_share} | dict.fromkeys(past_cap, _PAST_CAP)
        shares.shedding.extend((e.cover, reasons[e.cover.name]) for e in rivals if e.cover.name in reasons)
        room = min(ours.remaining * situation.share, available.remaining - sum(each.uses for each in rivals))
        growing = [each for each in rivals if each.cover.name not in reasons]
        shares.promised[scope] = 0
        for each, due in zip(growing, sizing.limits(growing, room, allowed, situation), strict=True):
            # What is due stays promised while the limit waits to rise, or an overlay would take it.
            shares.promised[scope] += max(0, due - each.cover.holds) * each.per_vcpu
            allowed[each.cover.parent] -= 0 if each.launching else due - each.cover.holds
            shares.active.append(_active(each.cover, sizing.steady(each, due)))
    return shares


def _past_cap(candidates: Sequence[Candidate], caps: Mapping[str, int]) -> set[str]:
    """Of one parent's pools, those for its narrowest commitments are the last to shed."""
    held, past = Counter[str](), set()
    for cover in (each.cover for each in candidates if each.nodes):
        held[cover.parent] += cover.holds
        if held[cover.parent] > caps[cover.parent]:
            past.add(cover.name)
    return past


def _active(cover: Cover, limit: int) -> Cover:
    reason = f"holds {cover.holds} vCPUs, and may launch {max(0, limit - cover.holds)} more"
    return cover._replace(limit=limit, state=State.ACTIVE, since=None, reason=reason)
