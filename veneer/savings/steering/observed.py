"""What a pass starts from. The reconciler and every command build it here, so they plan alike."""

from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import Unreadable
from veneer.savings.commitments.ledger import Activity, Ledger
from veneer.savings.commitments.usage import Usage
from veneer.scheduling.workload import Workload

T = TypeVar("T")


class Occupants(NamedTuple):
    """What ran on one node when Veneer last looked."""

    seen: float
    pods: tuple[Workload, ...] = ()  # those that a move would evict, so no DaemonSet's
    protected: str = ""  # why Karpenter would not consolidate it, such as a PDB
    failed: bool = False  # the look did, and `protected` says why


class Observed(NamedTuple):
    now: float
    pools: Sequence[NodePool] = ()
    overlays: Mapping[str, Overlay] = {}  # everyone's, by name
    usage: Usage | None = None  # None if the source was not asked: commitments then steer as they did
    activity: Activity = Activity()
    unreadable: Sequence[Unreadable] = ()  # stored pools that `pools` lacks
    daemons: Sequence[Workload] = ()
    blind: str = ""  # why NodeClaims or DaemonSets are not known. Cover pools then can't grow
    no_overlays: str = ""  # why the cluster can't hold NodeOverlays
    occupants: Mapping[str, Occupants] = {}  # by node, for the few that a move is considered for


class Listed(NamedTuple, Generic[T]):
    items: Sequence[T] = ()
    unreadable: Sequence[Unreadable] = ()
    missing: str = ""  # why the list could not be had


class Lists(NamedTuple):
    pools: Listed[NodePool] = Listed()
    overlays: Listed[Overlay] = Listed()
    claims: Listed[NodeClaim] = Listed()
    daemons: Listed[Workload] = Listed()


def observe(
    now: float, lists: Lists, usage: Usage | None, ledger: Ledger, occupants: Mapping[str, Occupants] = {}
) -> Observed:
    ledger.sync(lists.claims.items, now)
    return Observed(
        now,
        lists.pools.items,
        {overlay.name: overlay for overlay in lists.overlays.items},
        usage,
        ledger.activity(now),
        lists.pools.unreadable,
        lists.daemons.items,
        blind=lists.claims.missing or lists.daemons.missing,
        no_overlays=lists.overlays.missing,
        occupants=occupants,
    )
