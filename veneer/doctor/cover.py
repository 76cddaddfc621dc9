"""Are cover pools being used, and if one stays empty, why?"""

from collections.abc import Iterator
from typing import NamedTuple

from veneer.clients.kubernetes import ApiError, Cluster
from veneer.diagnosis import Result
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.preferences.cover import selects_by_name, shuns_by_name
from veneer.reconciler.requested import pods_on, requested_cpu
from veneer.savings.planner import Observed, Plan
from veneer.savings.steering.cover.pools import Cover, State, read_cover
from veneer.scheduling.workload import Workload
from veneer.text import count

_SAMPLE = 20  # of a pool's nodes, the newest
_PRICED_WITHIN = 120  # seconds after which a new pool should be getting launches


class CoverUse(NamedTuple):
    cover: Cover  # as it is stored
    requested: float | None  # vCPUs; None without the right to list pods
    why_empty: str
    strays: str = ""  # pods that run in it though they avoid its parent


def use_of_covers(cluster: Cluster, observed: Observed) -> Iterator[CoverUse]:
    for pool in sorted((pool for pool in observed.pools if pool.managed), key=lambda pool: pool.name):
        assert pool.managed
        cover = read_cover(pool)
        own, parents = (
            [claim for claim in observed.activity.claims if claim.pool == name and not claim.leaving]
            for name in (cover.name, cover.parent)
        )
        idle = cover.limit and not own and cover.state is State.ACTIVE
        try:
            requested = requested_cpu(cluster, own).get(cover.name, 0)
            why = _why_empty(cluster, cover, parents, pool.managed.created) if idle else ""
            strays = _strays(cluster, cover, own)
        except ApiError:
            yield CoverUse(cover, None, "")
        else:
            yield CoverUse(cover, round(requested, 3), why, strays)


def _sample(cluster: Cluster, claims: list[NodeClaim]) -> list[Workload]:
    newest = sorted(claims, key=lambda claim: -claim.launched)[:_SAMPLE]
    return [
        pod for claim in newest if claim.node for pod, daemon in pods_on(cluster, claim.node) if not daemon
    ]


def _strays(cluster: Cluster, cover: Cover, own: list[NodeClaim]) -> str:
    if strays := [pod for pod in _sample(cluster, own) if shuns_by_name(pod.terms, cover.parent)]:
        return (
            f"running {count(len(strays), 'pod')} that should avoid {cover.parent}, such as "
            f"{strays[0].name}. A cover pool has another name, so avoid a label of the template instead"
        )
    return ""


def _why_empty(cluster: Cluster, cover: Cover, parents: list[NodeClaim], created: float) -> str:
    pods = _sample(cluster, parents)
    if pinned := [pod for pod in pods if selects_by_name(pod.terms, cover.parent)]:
        return (
            f"empty: {len(pinned)} of {count(len(pods), 'pod')} seen in {cover.parent} select that pool "
            f"by name, such as {pinned[0].name}. Select a label of its template instead"
        )
    if passed_over := sum(claim.launched > created + _PRICED_WITHIN for claim in parents):
        return (
            f"empty, though {cover.parent} has launched {count(passed_over, 'node')} since it was made. "
            "Check that its pods may run on-demand, and on the covered types, and see Karpenter's log"
        )
    return ""


def check_covers(cluster: Cluster, observed: Observed, plan: Plan) -> Iterator[Result]:
    for subject, reason, message in plan.problems:
        if subject and reason in ("NoCover", "CoverAbandoned", "CoverStranded", "BorrowedLabels"):
            yield Result(
                "cover", "failed" if reason == "CoverAbandoned" else "warning", f"{subject.name}: {message}"
            )
    for cover, _, why_empty, strays in use_of_covers(cluster, observed):
        if why_empty or strays:
            yield Result("cover", "warning", f"{cover.name} is {why_empty or strays}.")
        else:
            yield Result(
                "cover", "ok", f"{cover.name} is {cover.state}, with a limit of {count(cover.limit, 'vCPU')}."
            )
