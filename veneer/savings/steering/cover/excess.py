"""The vCPUs of cover pools that no commitment pays for any more."""

from collections import defaultdict
from collections.abc import Sequence

from veneer.savings.commitments.room import EMPTY, left_uncovered
from veneer.savings.commitments.usage import Scope, Usage
from veneer.savings.steering.cover.candidates import Candidate
from veneer.savings.steering.cover.pools import State
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Standings, Status


def at_list_price(
    candidates: Sequence[Candidate], standings: Standings, situation: Situation
) -> dict[str, float]:
    """By pool. It bills them as AWS does, as a node that one commitment has left may fall to another."""
    holding = {
        each.name: each
        for each in candidates
        if each.nodes and (each.barred or each.standing.status in (Status.LIVE, Status.ENDED))
    }
    if not holding:
        return {}
    left = situation.without(node for each in holding.values() for node in each.nodes)
    left = left.with_balances(
        {s: None for s in left.balances if standings.of(s.target).status is not Status.LIVE}
    )

    def uncovered() -> float:
        return left_uncovered(left, (n for each in holding.values() for n in each.nodes), situation.catalog)

    # Take the suspects away one by one. Whatever that stops being billed at list price was theirs.
    found, before = {}, uncovered()
    for each in _suspects(list(holding.values()), left, situation):
        if before <= EMPTY:
            break
        del holding[each.name]
        after = uncovered()
        found[each.name], before = before - after, after
    return found


def _suspects(holding: Sequence[Candidate], left: Usage, situation: Situation) -> list[Candidate]:
    """Those that have lost their commitment, and those of a full one that is too small for its pools."""
    uses: dict[Scope, float] = defaultdict(float)
    for each in holding:
        if each.live:
            uses[each.scope] += each.uses
    now, available = situation.usage.balances, left.balances
    overdrawn = {
        scope
        for scope, used in uses.items()
        if (room := now[scope]) and room.remaining <= EMPTY
        if (ours := available[scope]) and used > ours.remaining + EMPTY
    }
    suspects = [each for each in holding if not each.live or each.scope in overdrawn]
    return sorted(suspects, key=lambda e: (e.live, e.cover.state is not State.SHEDDING, -e.uses, e.name))
