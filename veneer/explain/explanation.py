"""What Karpenter would launch for some pods, and the steps that lead there."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from veneer.karpenter.overlay import Overlay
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
        uncovered = model._replace(pools=[spec for spec in model.pools if not spec.pool.managed])
        plain = next(iter(uncovered.pack(workloads).nodes), node) if node.fit.pool.managed else node
        first = FirstNode(node, model.launch(node, valid), model.launch(plain, theirs).selection)
    return Explanation(model, workloads, valid, dropped, packing, first)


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
