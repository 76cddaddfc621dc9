"""What Karpenter would launch for some pods, and the steps that lead there."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from veneer.karpenter.labels import TYPE, ZONE
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.requirements import allowed
from veneer.scheduling.fit import Fit, demand
from veneer.scheduling.launch import Launch, Model
from veneer.scheduling.packing import Node, Packing
from veneer.scheduling.repricing import accepted, conflicts
from veneer.scheduling.selection import CLAIM_LIMIT, FLEET_LIMIT, Selection
from veneer.scheduling.workload import Workload


class FirstNode(NamedTuple):
    """It holds the largest pods, and is filled before another is started."""

    node: Node
    launch: Launch
    without_veneer: Selection
    unfixed: Node | None = None  # the node without Veneer, if the webhook's fix rules out its first choice

    @property
    def selection(self) -> Selection:
        return self.launch.selection


class Explanation(NamedTuple):
    model: Model
    workloads: Sequence[Workload]
    overlays: list[Overlay]  # those that Karpenter accepts
    dropped: dict[str, str]  # the others, and the overlay that each lost to
    packing: Packing
    first: FirstNode | None  # None if no pool takes any pod


class PoolVerdict(NamedTuple):
    name: str
    weight: int
    nodes: int
    pods: int
    reason: str


class Batch(NamedTuple):
    nodes: int
    pool: str
    pods: int  # on each
    instance_type: str  # the first choice
    capacity_type: str
    zone: str  # empty if it is left to EC2


class Step(NamedTuple):
    id: str
    description: str
    types: int


def explain(model: Model, workloads: Sequence[Workload], overlays: Sequence[Overlay]) -> Explanation:
    pools = [spec.pool for spec in model.pools]
    dropped = conflicts(overlays, pools, model.catalog)
    valid = [overlay for overlay in overlays if overlay.name not in dropped]
    model = model._replace(overlays=valid)
    packing, first = model.pack(workloads), None
    if packing.nodes:
        node = packing.nodes[0]
        theirs = accepted([overlay for overlay in overlays if not overlay.ours], pools, model.catalog)
        plain = _without_veneer(model, workloads, node)
        selection = model.launch(plain, theirs).selection
        fixed = next(fit for fit in packing.fits if fit.pool.name == plain.fit.pool.name)
        ruled_out = not fixed.reach.types & model.catalog.having(
            TYPE, [selection.candidates[0].instance.name]
        )
        first = FirstNode(node, model.launch(node, valid), selection, plain if ruled_out else None)
    return Explanation(model, workloads, valid, dropped, packing, first)


def _without_veneer(model: Model, workloads: Sequence[Workload], node: Node) -> Node:
    """The first node, with no cover pool, and with each pool as it was before the webhook's fix."""
    if not (node.fit.pool.managed or any(spec.written for spec in model.pools)):
        return node
    pools = [spec._replace(pool=spec.written or spec.pool) for spec in model.pools if not spec.pool.managed]
    return next(iter(model._replace(pools=pools).pack(workloads).nodes), node)


def batches(explanation: Explanation) -> list[Batch]:
    """Every new node, with those that are alike counted together."""
    choose, alike = explanation.model.first_choices(), Counter[tuple[str, int, str, str, str]]()
    for node in explanation.packing.nodes:
        choice, zones = choose(node), allowed(node.requirements, ZONE, node.fit.domains(ZONE))
        zone = choice.zone if len(zones) == 1 else ""
        alike[node.fit.pool.name, node.pods, choice.instance.name, choice.capacity_type, zone] += 1
    return [Batch(nodes, *kind) for kind, nodes in alike.items()]


def pool_verdicts(explanation: Explanation) -> list[PoolVerdict]:
    """In the order in which Karpenter tries the pools."""
    packing = explanation.packing
    nodes, pods = Counter[Fit](), Counter[Fit]()
    for node in packing.nodes:
        nodes[node.fit] += 1
        pods[node.fit] += node.pods
    return [
        PoolVerdict(fit.pool.name, fit.spec.weight, nodes[fit], pods[fit], _reason(fit, packing, nodes[fit]))
        for fit in packing.fits
    ]


def _reason(fit: Fit, packing: Packing, nodes: int) -> str:
    if not packing.nodes:
        return packing.pending[0].refusals[fit.pool.name]
    first = packing.nodes[0]
    if fit is first.fit:
        return "starts the first node"
    if nodes:
        return "starts later nodes"
    workload, attempt = first.tenants[0]
    if refusal := first.passed_over.get(fit.pool.name) or fit.refusal(
        attempt, demand(workload), fit.spec.room
    ):
        return refusal
    tie = fit.spec.weight == first.fit.spec.weight
    return f"{first.fit.pool.name} is tried first: {'same weight, later name' if tie else 'higher weight'}"


def funnel(first: FirstNode) -> list[Step]:
    node, selection = first.node, first.selection
    fit, left = node.fit, {step: len(names) for step, names in selection.left.items()}
    matching = fit.matching(node.requirements)
    skipped = " (skipped: minValues)" if fit.has_min_values else ""
    return [
        Step("catalog", "are known to Veneer", fit.reach.catalog.all.bit_count()),
        Step("pool", "meet the pool's requirements", fit.reach.types.bit_count()),
        Step("pods", "meet the pods' selectors", fit.selected(node.requirements).bit_count()),
        Step("offered", "have a price in an allowed capacity type and zone", matching.bit_count()),
        Step("limits", "fit within the pool's limits", (matching & node.affordable).bit_count()),
        Step("packing", "hold the whole batch", node.types.bit_count()),
        Step("claim", f"are among the {CLAIM_LIMIT} cheapest", left["claim"]),
        Step("ordinary", f"pass the metal and accelerator filter{skipped}", left["ordinary"]),
        Step("spot", f"keep an offering after the spot filter{skipped}", left["spot"]),
        Step("fleet", f"are among the {FLEET_LIMIT} cheapest", left["fleet"]),
        Step("capacity-type", f"go to EC2 as {selection.capacity_type}", left["capacity-type"]),
    ]
