"""The writes that would turn what is stored into what is planned, each naming those that it must wait for.

A pass can stop after any write, and any write can fail, so every such state has to be safe. The order is:
marks are taken back, limits fall, overlays change, limits rise, and last a node is marked.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from veneer.config import Config
from veneer.karpenter import stamps
from veneer.karpenter.labels import NODEPOOL
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import allowed
from veneer.preferences.overlays import is_composed
from veneer.savings.commitments.usage import COMPUTE
from veneer.savings.steering.cover.pools import Cover, read_cover
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.savings.steering.moves.ranking import Move
from veneer.savings.steering.observed import Observed
from veneer.savings.steering.patches import pool_patch
from veneer.savings.steering.plan import Plan
from veneer.savings.steering.records import is_record

Operation = Literal["create", "update", "delete"]
Key = tuple[str, str]  # a kind and a name


class Write(NamedTuple):
    operation: Operation
    overlay: Overlay  # the planned one, or the stored one that is to go
    stored: Overlay | None = None
    needs: tuple[Key, ...] = ()

    @property
    def key(self) -> Key:
        return "NodeOverlay", self.overlay.name


class PoolWrite(NamedTuple):
    operation: Operation
    cover: Cover  # likewise
    stored: NodePool | None = None
    needs: tuple[Key, ...] = ()
    partial: bool = False  # it only closes the pool, and the template is left for the next pass

    @property
    def key(self) -> Key:
        return "NodePool", self.cover.name

    @property
    def growth(self) -> int:
        return self.cover.limit - (read_cover(self.stored).limit if self.stored else 0)


class ClaimWrite(NamedTuple):
    claim: NodeClaim
    move: Move | None  # None takes a mark back
    reason: str
    needs: tuple[Key, ...] = ()
    operation: Operation = "update"

    @property
    def key(self) -> Key:
        return "NodeClaim", self.claim.name


AnyWrite = Write | PoolWrite | ClaimWrite


def all_writes(
    planned: Plan, observed: Observed, config: Config, refused: Container[Key] = ()
) -> list[AnyWrite]:
    """`refused` are the writes that the API server turned down last time."""
    pools = diff_pools(planned.covers, observed.pools, refused) if config.cover.enabled else []
    falling = [write for write in pools if write.growth <= 0]
    overlays = diff(planned.overlays, observed.overlays)
    discounts, successors = (
        [write for write in overlays if target_of(write.overlay)],
        _by_preference(overlays),
    )
    overlays = [w._replace(needs=_keys(_before_overlay(w, falling, discounts, successors))) for w in overlays]
    rising = [w._replace(needs=_keys(_before_rise(w, falling, discounts))) for w in pools if w.growth > 0]
    move = planned.moves.mark
    marks = (
        [ClaimWrite(move.claim, move, move.reason)] if move and _is_prepared(move, pools, observed) else []
    )
    return [
        *(ClaimWrite(claim, None, reason) for claim, reason in planned.moves.put_back),
        *falling,
        *overlays,
        *rising,
        *marks,
    ]


def diff(planned: Mapping[str, Overlay], stored: Mapping[str, Overlay]) -> list[Write]:
    """Most urgent first. Overlays that aren't ours never appear."""
    writes = []
    for name, overlay in planned.items():
        if (current := stored.get(name)) is None:
            writes.append(Write("create", overlay))
        elif _differs(overlay, current) and current.ours and not current.status.deleting:
            writes.append(Write("update", overlay, current))
    for name, current in stored.items():
        if name not in planned and current.ours and not current.status.deleting:
            writes.append(Write("delete", current, current))
    return sorted(writes, key=_urgency)


def diff_pools(
    planned: Mapping[str, Cover], pools: Iterable[NodePool], refused: Container[Key] = ()
) -> list[PoolWrite]:
    stored = {pool.name: pool for pool in pools if pool.managed and not pool.deleting}
    writes = [
        PoolWrite("delete", read_cover(pool), pool) for name, pool in stored.items() if name not in planned
    ]
    for name, cover in planned.items():
        if name not in stored:
            writes.append(PoolWrite("create", cover))
        elif pool_patch(cover, stored[name]):
            write = PoolWrite("update", cover, stored[name])
            writes.append(_closing_alone(write, stored[name], write.key in refused))
    return sorted(writes, key=lambda write: write.growth)


def _closing_alone(write: PoolWrite, stored: NodePool, refused: bool) -> PoolWrite:
    """A webhook may refuse a new template, and that must not keep a limit open."""
    cover, before = write.cover, read_cover(stored)
    if cover.template == before.template:
        return write
    if refused:  # it would go on launching nodes that its parent no longer would
        cover = cover._replace(limit=0, reason="its parent's new template was refused")
    alone = write._replace(cover=cover._replace(template=before.template), partial=True)
    return alone if alone.growth < 0 or (not cover.limit and pool_patch(alone.cover, stored)) else write


def _is_prepared(move: Move, writes: Sequence[PoolWrite], observed: Observed) -> bool:
    """Karpenter plans a marked node's replacements at once, and leaves out a pool that has just changed."""
    changing = {write.cover.name for write in writes}
    changing |= {pool.name for pool in observed.pools if pool.managed and not pool.managed.ready}
    return changing.isdisjoint(move.pools)


def _before_overlay(
    write: Write,
    falling: Sequence[PoolWrite],
    discounts: Sequence[Write],
    successors: Mapping[tuple[str, int], Write],
) -> Iterator[Write | PoolWrite]:
    overlay, kind = write.overlay, write.overlay.labels.get(stamps.TYPE)
    if write.operation == "delete":
        if kind == stamps.PREFERENCE and not is_composed(overlay):
            # When overlays.merge is switched, a pool keeps its old overlay until it has the new one.
            places = ((pool, overlay.weight) for pool in overlay.pool_names)
            yield from (successors[place] for place in places if place in successors)
    elif kind == stamps.COVER:
        # Karpenter drops one of two overlays that share a weight and an offering.
        yield from (each for each in discounts if any(_reprices(each, name) for name in overlay.pool_names))
    elif is_composed(overlay):
        yield from (
            each for each in discounts if each.operation != "delete" and target_of(each.overlay) == COMPUTE
        )
    elif write.operation == "create" and (target := target_of(overlay)):
        # The room that it discounts may be room that a cover pool is giving up.
        yield from (w for w in falling if w.growth < 0 and w.cover.scope and w.cover.scope.target == target)


def _before_rise(
    write: PoolWrite, falling: Sequence[PoolWrite], discounts: Sequence[Write]
) -> Iterator[Write | PoolWrite]:
    """Room that changes hands is never in two places at once. Nor is a parent's veneer.io/cover-cpu."""
    cover = write.cover
    for each in falling:
        if each.growth < 0 and (each.cover.scope == cover.scope or each.cover.parent == cover.parent):
            yield each
    for other in discounts:
        withdraws = (
            other.operation == "delete" and cover.scope and target_of(other.overlay) == cover.scope.target
        )
        if withdraws or _reprices(other, cover.name):
            yield other


def _reprices(write: Write, pool: str) -> bool:
    """Whether it changes a commitment's overlay that, as stored, reaches this cover pool."""
    stored = write.stored
    return bool(stored and target_of(stored) and allowed(stored.requirements, NODEPOOL, [pool]))


def _by_preference(writes: Iterable[Write]) -> dict[tuple[str, int], Write]:
    """The write that brings each preference, by its pool and its weight."""
    return {
        (pool, write.overlay.weight): write
        for write in writes
        if write.operation != "delete" and write.overlay.labels.get(stamps.TYPE) == stamps.PREFERENCE
        for pool in write.overlay.pool_names
    }


def _keys(writes: Iterable[AnyWrite]) -> tuple[Key, ...]:
    return tuple(write.key for write in writes)


def _differs(planned: Overlay, stored: Overlay) -> bool:
    # A pool from a file has no uid yet, so nothing can refer to it.
    owner = stored.owner if planned.owner and not planned.owner.uid else planned.owner
    return planned._replace(owner=owner, status=stored.status, amounts=stored.amounts) != stored


def _urgency(write: Write) -> int:
    """A discount whose commitment is used up costs money for as long as it stays."""
    of_commitment, of_cover = target_of(write.overlay), write.overlay.labels.get(stamps.TYPE) == stamps.COVER
    if write.operation == "delete":
        return 0 if of_commitment or of_cover else 1 if is_composed(write.overlay) else 5
    return 2 if of_commitment or is_record(write.overlay) else 3 if of_cover else 4
