"""On-demand launches and terminations, kept until Lumina must have seen them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from veneer.karpenter.instance_type import family_of
from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.usage import INSTANCES, STALE_AFTER

LAUNCH, TERMINATION = 1, -1


class Change(NamedTuple):
    time: float
    direction: int
    instance_type: str
    zone: str


class Activity(NamedTuple):
    """What the ledger holds at one moment."""

    changes: tuple[Change, ...] = ()
    nodes: Mapping[tuple[str, str], int] = {}  # by zone and, for on-demand nodes, family
    claims: tuple[NodeClaim, ...] = ()  # every one that exists, launched or not

    def since(self, sampled: float) -> list[Change]:
        """What a sample taken at that time can't have seen, in order."""
        # Kubernetes keeps whole seconds, so a launch in the sample's own second may be after it.
        launches_from = math.floor(sampled)
        unseen = [c for c in self.changes if c.time >= (launches_from if c.direction == LAUNCH else sampled)]
        return sorted(unseen, key=lambda change: (change.time, change.direction != LAUNCH))


class Ledger:
    """Launches are read from the NodeClaims themselves, so a new process starts with all of them."""

    def __init__(self) -> None:
        self._claims: dict[str, NodeClaim] = {}
        self._existing: tuple[NodeClaim, ...] = ()
        self._changes: dict[tuple[str, int], Change] = {}
        self._nodes: Counter[tuple[str, str]] = Counter()

    def sync(self, claims: Iterable[NodeClaim], now: float) -> None:
        """Catch up with the NodeClaims that exist now."""
        gone, self._existing = set(self._claims), tuple(claims)
        for claim in self._existing:
            gone.discard(claim.uid)
            if self._claims.get(claim.uid) != claim:
                self.record(claim)
        for uid in gone:
            self.remove(uid, now)

    def record(self, claim: NodeClaim) -> None:
        if not (claim.instance_type and claim.capacity_type):
            return
        if previous := self._claims.get(claim.uid):
            self._nodes[_place(previous)] -= 1
        self._claims[claim.uid] = claim
        self._nodes[_place(claim)] += 1
        self._note(claim, LAUNCH, claim.launched)
        if claim.terminated is not None:
            self._note(claim, TERMINATION, claim.terminated)

    def remove(self, uid: str, now: float) -> None:
        claim = self._claims.pop(uid)
        self._nodes[_place(claim)] -= 1
        if claim.terminated is None:
            self._note(claim, TERMINATION, now)

    def activity(self, now: float) -> Activity:
        # A sample older than this is stale, and nothing is decided on it.
        oldest = now - STALE_AFTER[INSTANCES] - 1
        self._changes = {key: change for key, change in self._changes.items() if change.time >= oldest}
        return Activity(tuple(self._changes.values()), +self._nodes, self._existing)

    def _note(self, claim: NodeClaim, direction: int, time: float) -> None:
        if claim.capacity_type == ON_DEMAND:
            self._changes[claim.uid, direction] = Change(time, direction, claim.instance_type, claim.zone)


def _place(claim: NodeClaim) -> tuple[str, str]:
    return claim.zone, family_of(claim.instance_type) if claim.capacity_type == ON_DEMAND else ""
