"""Which NodeClaim to mark now, and which marks to take back."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.steering.cover.candidates import Candidate
from veneer.savings.steering.moves import safety
from veneer.savings.steering.moves.history import PastMove
from veneer.savings.steering.moves.ranking import Move, Ranking
from veneer.savings.steering.situation import Situation
from veneer.times import HOUR, MINUTE

PATIENCE = 10 * MINUTE  # for Karpenter to act on a mark
_FRESH = 5  # seconds for which a look at a node's pods serves for marking it
_NEXT_LOOK = 20  # seconds. No event tells us when a budget opens or a new pool can launch
IGNORED = "Karpenter ignored the last mark, so moves wait an hour. Run `veneer doctor`"


class Moves(NamedTuple):
    queue: Sequence[Move] = ()  # the best first
    mark: Move | None = None  # the one to make in this pass
    waiting: str = ""  # why none is made, if there are some
    put_back: Sequence[tuple[NodeClaim, str]] = ()  # each with the reason
    unseen: Sequence[str] = ()  # nodes whose pods should be listed
    pools: Mapping[str, int] = {}  # the vCPUs that the current move needs in each cover pool
    objections: Mapping[str, str] = {}  # by pool, why none of its nodes may move
    due: float = math.inf  # when to look again


def choose(
    candidates: Sequence[Candidate],
    openings: Mapping[str, int],
    surplus: Mapping[str, float],
    past: Sequence[PastMove],
    situation: Situation,
) -> Moves:
    marked = [claim for claim in situation.observed.activity.claims if claim.mark and not claim.leaving]
    if off := _switched_off(situation):
        return Moves(put_back=[(claim, off) for claim in marked])
    if marked:
        return _follow(marked, candidates, openings, situation)
    if blocked := _out_of_moves(past, situation):
        return Moves(waiting=blocked)
    ranking = Ranking(candidates, openings, surplus, past, situation)
    moves = Moves(ranking.moves, unseen=ranking.unseen, objections=ranking.objections)
    # A pool that sheds by moves keeps its policy WhenEmpty between them, so that its other nodes stay.
    trimming = dict.fromkeys(surplus, 0)
    if under_way := {move.pool for move in past if move.over is None}:
        # Karpenter has chosen the replacements but may not have asked for them yet, so their room stays.
        filling = {each.name: each.open for each in candidates if each.cover.parent in under_way}
        return moves._replace(waiting="one move is made at a time", pools=filling | trimming)
    if not ranking.moves or ranking.unseen:
        return moves._replace(pools=trimming if ranking.unseen else {}, due=situation.now + _NEXT_LOOK)
    best = ranking.moves[0]
    if situation.observed.occupants[best.claim.node].seen < situation.now - _FRESH:
        return moves._replace(unseen=[best.claim.node], pools=best.pools)
    return moves._replace(mark=best, pools=best.pools)


def _switched_off(situation: Situation) -> str:
    settings = situation.config.cover
    if not (settings.enabled and settings.move) or situation.config.overlays.disabled:
        return "moves are switched off"
    return "paused" if situation.paused else situation.observed.blind


def _out_of_moves(past: Sequence[PastMove], situation: Situation) -> str:
    if any(move.over and not move.drifted and move.over - move.since >= PATIENCE for move in past):
        return IGNORED
    allowed = situation.config.cover.moves_per_hour
    if sum(1 for move in past if move.since > situation.now - HOUR) >= allowed:
        return f"the {allowed} moves of cover.movesPerHour have been made"
    return ""


def _follow(
    marked: Sequence[NodeClaim],
    candidates: Sequence[Candidate],
    openings: Mapping[str, int],
    situation: Situation,
) -> Moves:
    """Until Karpenter acts, a mark stays only while all that allowed it still holds."""
    put_back, unseen, pools = [], [], dict[str, int]()
    for claim in marked:
        covers = [each.name for each in candidates if claim.pool in (each.name, each.cover.parent)]
        needs = {
            name: 0 if name == claim.pool else min(openings[name], situation.vcpus([claim]))
            for name in covers
        }
        reason = _objection(claim, situation)
        if not reason and claim.pool not in needs and not any(needs.values()):
            reason = "its cover pools have no room now"
        if reason:
            put_back.append((claim, reason))
            continue
        pools |= needs
        occupants = situation.observed.occupants.get(claim.node)
        unseen += [] if occupants and occupants.seen >= situation.now - _FRESH else [claim.node]
    waiting = "one move is made at a time"
    return Moves(
        waiting=waiting, put_back=put_back, unseen=unseen, pools=pools, due=situation.now + _FRESH + 1
    )


def _objection(claim: NodeClaim, situation: Situation) -> str:
    assert claim.mark
    if claim.mark.since + PATIENCE <= situation.now:
        return "Karpenter has not replaced it in ten minutes"
    pool = situation.pools.get(claim.pool)
    parent = situation.pools.get(pool.managed.parent) if pool and pool.managed else pool
    if pool is None or parent is None:
        return "its pool is gone"
    return safety.pool_objection(pool, parent, situation) or safety.node_objection(claim, situation)
