"""The moves that are safe and worth making, the best first."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from veneer.karpenter.labels import ON_DEMAND
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.savings.commitments.room import EMPTY
from veneer.savings.steering.cover.candidates import Candidate
from veneer.savings.steering.moves import safety
from veneer.savings.steering.moves.history import PastMove
from veneer.savings.steering.moves.lookahead import loss
from veneer.savings.steering.moves.worth import Appraiser
from veneer.savings.steering.observed import Occupants
from veneer.savings.steering.situation import Situation
from veneer.savings.steering.standing import Status
from veneer.text import either
from veneer.times import MINUTE

_CONSIDERED = 50  # nodes of one pool. Each costs a list of its pods
_TRUSTED = 2 * MINUTE  # how long a look at a node's pods serves for ranking it
_NEW_POOL = 20  # seconds in which Karpenter may not launch in a new pool yet
_HOPELESS = 16  # a node this many times the size of the room would have to be nearly empty
_NEGLIGIBLE = 8  # vCPUs. Loads are only estimates of the nodes that Karpenter will launch
_MOSTLY_EMPTY = 1 / 3
_STEADY = 5 * MINUTE  # a cover node may be empty only because a rollout is passing through


class Purpose(StrEnum):
    FILL = "fill"  # a parent's node, into its cover pools
    SHED = "shed"  # a cover node that the commitment no longer pays for
    REPACK = "repack"  # a mostly empty cover node, to free its room


class Move(NamedTuple):
    claim: NodeClaim
    purpose: Purpose
    pods: int
    reason: str
    pools: Mapping[str, int]  # the cover pools that it concerns, and the vCPUs that it needs in each


class Ranking:
    """`openings` is the vCPUs that each cover pool could launch, and `surplus` those that it must give up."""

    def __init__(
        self,
        candidates: Sequence[Candidate],
        openings: Mapping[str, int],
        surplus: Mapping[str, float],
        past: Sequence[PastMove],
        situation: Situation,
    ) -> None:
        self._candidates = {each.name: each for each in candidates}
        self._past, self._situation = past, situation
        self._appraiser = Appraiser({each.name: each.cover for each in candidates}, situation)
        self.unseen: list[str] = []  # nodes whose pods must be listed before they can be ranked
        self.objections: dict[str, str] = {}  # by pool, why none of its nodes may move
        self.moves = [*self._sheds(surplus), *self._fills(openings)]
        if not (self.moves or self.unseen):
            self.moves += self._repacks(openings)

    def _sheds(self, surplus: Mapping[str, float]) -> Iterator[Move]:
        for name, vcpus in surplus.items():
            each = self._candidates[name]
            if each.standing.status is Status.IN_DOUBT and not each.barred:
                continue

            def waste(node: NodeClaim, vcpus: float = vcpus) -> tuple[bool, float]:
                """The smallest node that is enough, or else the largest."""
                size = self._situation.vcpus([node])
                return size + EMPTY < vcpus, abs(size - vcpus)

            reason = f"{name} holds {math.ceil(vcpus - EMPTY)} vCPUs too many"
            for node, occupants in self._seen(sorted(self._movable(name, each.cover.parent), key=waste)[:5]):
                yield Move(node, Purpose.SHED, len(occupants.pods), reason, {name: 0})
                break

    def _fills(self, openings: Mapping[str, int]) -> list[Move]:
        """Moves into cover pools, the best first.

        On-demand nodes lead, as they cost the most. Next come those whose move wastes the least, then those
        that fit whole, and then the fullest.
        """
        by_parent: dict[str, dict[str, int]] = defaultdict(dict)
        for name, vcpus in openings.items():
            if vcpus and self._is_ready(each := self._candidates[name]):
                by_parent[each.cover.parent][name] = vcpus
        ranked = []
        for parent, into in by_parent.items():
            room = sum(into.values())
            seen = dict(self._seen(self._fillers(parent, room)))
            appraisals = {node: self._appraiser.appraise(node, seen[node].pods, into) for node in seen}
            worthwhile = {node: found for node, found in appraisals.items() if found}
            for node, found in worthwhile.items():
                others = (each.load for other, each in worthwhile.items() if other is not node)
                waste = loss(found.load, others, room) // _NEGLIGIBLE
                part = "its pods fit" if found.share >= 1 else f"{found.share:.0%} of its load fits"
                reason = f"{part} in {either(list(found.into))}, which saves ${found.dollars:,.2f}/h"
                move = Move(node, Purpose.FILL, len(seen[node].pods), reason, found.into)
                ranked.append(((node.capacity_type != ON_DEMAND, waste, -found.share, -found.load), move))
        return [move for _, move in sorted(ranked, key=lambda pair: (pair[0], pair[1].claim.name))]

    def _repacks(self, openings: Mapping[str, int]) -> Iterator[Move]:
        situation = self._situation
        for each in self._candidates.values():
            parent = each.cover.parent
            if not (each.live and each.nodes and situation.nodes(parent) and self._is_ready(each)):
                continue
            steady = [
                node
                for node in self._movable(each.name, parent)
                if max(node.last_pod_event, node.launched) + _STEADY < situation.now
                if not self._was_just_moved(node, parent, inward=True)
            ]
            for node, occupants in self._seen(steady[:_CONSIDERED]):
                size, load = situation.vcpus([node]), self._appraiser.load(node, occupants.pods)
                freed = each.tariff.whole(size - load - each.tariff.smallest)
                if load <= _MOSTLY_EMPTY * size and self._fills({each.name: openings[each.name] + freed}):
                    reason = f"its pods take {load:.1f} of its {size} vCPUs, and {parent} could use the rest"
                    yield Move(node, Purpose.REPACK, len(occupants.pods), reason, {each.name: 0})
                    return

    def _fillers(self, parent: str, room: int) -> list[NodeClaim]:
        """The parent's nodes that could gain from the room, those nearest to it in size first."""
        if self._last_fill_missed(parent):
            self.objections[parent] = "the pods of its last move went back to it, so the next waits an hour"
            return []
        sizes = {node: self._situation.vcpus([node]) for node in self._movable(parent, parent)}
        nodes = [
            node
            for node, size in sizes.items()
            if size <= _HOPELESS * room and not self._was_just_moved(node, parent, inward=False)
            if self._appraiser.costs_money(node)
        ]
        return sorted(nodes, key=lambda node: (sizes[node] > room, abs(sizes[node] - room)))[:_CONSIDERED]

    def _movable(self, name: str, parent: str) -> list[NodeClaim]:
        situation = self._situation
        if name not in situation.pools or parent not in situation.pools:
            return []
        pool = situation.pools[name]
        if objection := safety.pool_objection(pool, situation.pools[parent], situation):
            self.objections[name] = objection
            return []
        tried = {move.uid for move in self._past}
        return [
            node
            for node in situation.nodes(name)
            if safety.can_be_marked(node, pool) and node.consolidatable and node.uid not in tried
        ]

    def _seen(self, nodes: Iterable[NodeClaim]) -> Iterator[tuple[NodeClaim, Occupants]]:
        """The nodes whose pods are known and may be evicted. Karpenter removes empty nodes by itself."""
        for node in nodes:
            found = self._situation.observed.occupants.get(node.node)
            if found is None or found.seen < max(node.last_pod_event, self._situation.now - _TRUSTED):
                self.unseen.append(node.node)
            elif found.pods and not found.protected:
                yield node, found

    def _is_ready(self, each: Candidate) -> bool:
        """Karpenter would launch in it now, and the pods of the last move have somewhere to run."""
        situation = self._situation
        if each.stored is None or each.stored.managed is None:
            return False
        starting = any(not (claim.initialized or claim.leaving) for claim in situation.claims[each.name])
        return each.stored.managed.created + _NEW_POOL <= situation.now and not starting

    def _was_just_moved(self, node: NodeClaim, parent: str, inward: bool) -> bool:
        """Whether its pods may have come by a move in that direction. They are not sent straight back."""
        return any(
            move.launched(node) for move in self._past if (move.parent, move.inward) == (parent, inward)
        )

    def _last_fill_missed(self, parent: str) -> bool:
        """Whether the pods of this parent's last move came back to it.

        Then something that we don't model kept them out, such as a volume's zone or a sold-out type.
        """
        fills = [move for move in self._past if move.pool == parent and move.over and move.done]
        if not fills:
            return False
        covers = [name for name, each in self._candidates.items() if each.cover.parent == parent]
        claims = self._situation.claims
        landed = any(claim.launched >= int(fills[-1].since) for name in covers for claim in claims[name])
        return not landed and any(map(fills[-1].launched, claims[parent]))
