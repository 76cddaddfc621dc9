"""Notices, from one picture of a cluster to the next, which nodes have gone and what led to it."""

from collections import deque
from collections.abc import Iterable, Mapping

from veneer.karpenter.catalog import Catalog
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.why.attribution import AFTERMATH, Circumstances, Withdrawal, part_in, successors_of
from veneer.why.departures import Departure, departure_of


class Lookout:
    """Veneer's writes are read off the objects, so a standby knows of them as well as the leader."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._claims: dict[str, NodeClaim] = {}
        self._overlays: Mapping[str, Overlay] = {}
        self._withdrawals = deque[Withdrawal]()
        self._chosen: dict[str, tuple[NodeClaim, Circumstances]] = {}  # as each was when Karpenter chose it

    def see(
        self,
        now: float,
        claims: Iterable[NodeClaim],
        pools: Iterable[NodePool],
        overlays: Mapping[str, Overlay],
    ) -> list[Departure]:
        self._note_withdrawals(now, overlays)
        before, self._claims = self._claims, {claim.uid: claim for claim in claims}
        # One that was never launched was never a node.
        gone = [claim for uid, claim in before.items() if uid not in self._claims and claim.instance_type]
        doomed = [claim for claim in self._claims.values() if claim.doomed]
        if not (gone or doomed or self._chosen):
            return []
        present = Circumstances(
            {pool.name: pool for pool in pools}, list(overlays.values()), list(self._withdrawals)
        )
        departures = [self._departure(claim, now, present) for claim in gone]
        # Karpenter may think better of it, and then the node is no longer doomed.
        self._chosen = {claim.uid: self._chosen.get(claim.uid, (claim, present)) for claim in doomed}
        return departures

    def _departure(self, last: NodeClaim, now: float, present: Circumstances) -> Departure:
        first, then = self._chosen.get(last.uid, (last, present))
        claim = first if first.disruption else last
        successors = successors_of(claim, list(self._claims.values()))
        part = part_in(claim, successors, then, self._catalog)
        return departure_of(claim, then.pools.get(claim.pool), now, part, successors)

    def _note_withdrawals(self, now: float, overlays: Mapping[str, Overlay]) -> None:
        for name, old in self._overlays.items():
            new = overlays.get(name)
            if new is old or not old.ours or old.apply(1) >= 1:
                continue
            if not new or (new.requirements, new.price_adjustment) != (
                old.requirements,
                old.price_adjustment,
            ):
                self._withdrawals.append(Withdrawal(old, now))
        self._overlays = overlays
        while self._withdrawals and self._withdrawals[0].time < now - AFTERMATH:
            self._withdrawals.popleft()
