"""The moves of the last hour. They are read from the NodeClaims, so a standby knows them too."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.steering.situation import Situation
from veneer.times import HOUR

REMEMBERED = HOUR


class PastMove(NamedTuple):
    uid: str  # of the NodeClaim
    pool: str
    parent: str  # the same as `pool`, unless the node was a cover pool's
    since: float
    over: float | None = None
    drifted: bool = False  # Karpenter noticed the mark
    done: bool = False  # Karpenter replaced the node

    @property
    def inward(self) -> bool:
        return self.pool == self.parent

    def launched(self, claim: NodeClaim) -> bool:
        """Whether the claim came up while this move was under way, and so may hold its pods."""
        return self.done and int(self.since) <= claim.launched <= (self.over or claim.launched)


def history(before: Sequence[PastMove], situation: Situation) -> tuple[PastMove, ...]:
    if situation.observed.blind:
        return tuple(before)
    claims = {claim.uid: claim for claim in situation.observed.activity.claims}
    moves = [
        _followed(move, claims.get(move.uid), situation.now) for move in (*before, *_new(before, situation))
    ]
    return tuple(move for move in moves if situation.now - (move.over or situation.now) < REMEMBERED)


def _new(before: Sequence[PastMove], situation: Situation) -> Iterator[PastMove]:
    known = {(move.uid, move.since) for move in before}
    for claim in situation.observed.activity.claims:
        if claim.mark and claim.mark.since and (claim.uid, claim.mark.since) not in known:
            pool = situation.pools.get(claim.pool)
            parent = pool.managed.parent if pool and pool.managed else claim.pool
            if not claim.terminated:
                yield PastMove(claim.uid, claim.pool, parent, claim.mark.since)


def _followed(move: PastMove, claim: NodeClaim | None, now: float) -> PastMove:
    if move.over:
        return move
    if claim is None or claim.terminated:  # its pods have all been evicted
        return move._replace(over=now, drifted=True, done=True)
    move = move._replace(drifted=move.drifted or bool(claim.drift), done=bool(claim.leaving))
    return move if claim.mark or claim.leaving else move._replace(over=now)
