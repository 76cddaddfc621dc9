"""This cluster's launches and terminations, kept until the source must have seen them."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.flexibility import DEDICATED, LINUX, SHARED, WINDOWS
from veneer.savings.commitments.usage import INSTANCES, STALE_AFTER, Census, Sku

LAUNCH, TERMINATION = 1, -1
_NO_IDS = Census()


class Change(NamedTuple):
    time: float
    direction: int
    instance_type: str
    zone: str
    platform: str = LINUX
    tenancy: str = SHARED


def sku_of(claim: NodeClaim) -> Sku:
    return Sku(
        claim.instance_type, WINDOWS if claim.windows else LINUX, DEDICATED if claim.dedicated else SHARED
    )


def change_of(claim: NodeClaim, direction: int, time: float = 0) -> Change:
    sku = sku_of(claim)
    return Change(time, direction, sku.instance_type, claim.zone, sku.platform, sku.tenancy)


class Activity(NamedTuple):
    """What the ledger holds at one moment."""

    claims: tuple[NodeClaim, ...] = ()  # every NodeClaim that exists, launched or not
    recent: tuple[NodeClaim, ...] = ()  # on-demand nodes that lately launched, began to leave or ended

    @property
    def instance_ids(self) -> list[str]:
        """The instances of which we need to know whether the source has counted them."""
        return sorted(claim.instance_id for claim in self.recent if claim.instance_id)

    def since(self, sampled: float, census: Census = _NO_IDS) -> list[Change]:
        """The launches and terminations that a reading taken at `sampled` doesn't show."""
        return list(self._missed(sampled, census))

    def _missed(self, sampled: float, census: Census) -> Iterator[Change]:
        for claim in self.recent:
            if (counted := census.counted(claim.instance_id)) is None:
                # Kubernetes keeps whole seconds, so a launch in the sample's own second may be after it.
                counted = claim.launched < math.floor(sampled) and (claim.terminated or math.inf) >= sampled
            if counted and claim.leaving:
                yield change_of(claim, TERMINATION, claim.leaving)
            elif not (counted or claim.leaving):
                yield change_of(claim, LAUNCH, claim.launched)


class Ledger:
    """Launches are read from the NodeClaims themselves, so a new process starts with all of them."""

    def __init__(self, keep: float = STALE_AFTER[INSTANCES]) -> None:
        """Changes are kept for `keep` seconds. A reading older than that is too stale to be corrected."""
        self._keep = keep
        self._claims: dict[str, NodeClaim] = {}
        self._gone: list[NodeClaim] = []
        self._spared: set[str] = set()  # Karpenter has begun to disrupt these, and given up

    def sync(self, claims: Iterable[NodeClaim], now: float) -> None:
        """Catch up with the NodeClaims that exist now."""
        before, self._claims = self._claims, {claim.uid: claim for claim in claims}
        self._gone += [
            claim._replace(terminated=claim.terminated or now)
            for uid, claim in before.items()
            if uid not in self._claims
        ]
        staying = (uid for uid, old in before.items() if old.doomed and not self._claims.get(uid, old).doomed)
        self._spared = self._spared.union(staying) & self._claims.keys()

    def activity(self, now: float) -> Activity:
        oldest = now - self._keep - 1
        self._gone = [claim for claim in self._gone if (claim.terminated or 0) >= oldest]
        claims = tuple(map(self._believed, self._claims.values()))
        recent = [
            claim
            for claim in (*claims, *self._gone)
            if claim.instance_type and claim.capacity_type == ON_DEMAND
            if claim.leaving or claim.launched >= oldest
        ]
        return Activity(claims, tuple(recent))

    def _believed(self, claim: NodeClaim) -> NodeClaim:
        """While a node's replacement is sold out, Karpenter dooms and spares it about three times a minute.

        Each round would hand out its room. So once it has been spared, it stays until a node is launched.
        A node that we have marked is left as it is, because a move is followed by its `leaving`.
        """
        if claim.uid not in self._spared or not claim.doomed or claim.deleted or claim.mark:
            return claim
        replaced = any(each.instance_type and each.launched >= claim.doomed for each in self._claims.values())
        return claim if replaced else claim._replace(doomed=None)
