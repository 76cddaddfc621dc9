"""What the inputs leave open. Each doubt says what was assumed, and what would settle it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from veneer.explain.explanation import Explanation
from veneer.karpenter.labels import ALIASES, AUTO_MODE, EC2, RESERVED, ZONE
from veneer.karpenter.quantities import ONE, STORAGE
from veneer.karpenter.reach import unknown_names
from veneer.karpenter.requirements import capacity_types
from veneer.scheduling.allocatable import UNCOUNTED
from veneer.scheduling.fit import Fit
from veneer.scheduling.launch import Model
from veneer.scheduling.neighbours import Neighbours, Scope
from veneer.scheduling.pod_enis import POD_ENI, surely_holds
from veneer.scheduling.pod_rules import AFFINITY, ANTI_AFFINITY, HOSTNAME, NAMESPACE_NAME, Rule, meets
from veneer.scheduling.workload import Workload
from veneer.text import count, some

_USUAL_ZONES = 3


def with_zones(model: Model, workloads: Sequence[Workload], doubts: list[str]) -> Model:
    """The model, with the region's zones from its subnets, prices or nodes, or else with three."""
    priced = {price.zone for prices in model.prices.by_type.values() for price in prices if price.zone}
    running = model.neighbours.domains(ZONE, Scope()) if model.neighbours else set()
    if seen := {zone for spec in model.pools for zone in spec.zones} | priced | running:
        return model._replace(zones=sorted(seen))
    terms = [term for each in workloads for term in (*each.terms, *each.volumes)]
    terms += [spec.pool.requirements for spec in model.pools]
    zones = sorted({zone for term in terms for r in term if r.key == ZONE for zone in r.values})
    zones += [f"zone {number + 1}" for number in range(len(zones), _USUAL_ZONES)]
    zonal = any(ALIASES.get(rule.key, rule.key) == ZONE for each in workloads for rule in each.rules)
    listed = (any(r.key == ZONE and r.operator == "In" for r in s.pool.requirements) for s in model.pools)
    if zonal and not all(listed):
        doubts.append(
            f"The region's zones aren't known, so {len(zones)} are assumed. "
            "List them in the pool, or give --cluster."
        )
    return model._replace(zones=zones)


def judgeable(
    workloads: Sequence[Workload], fits: Sequence[Fit], neighbours: Neighbours, doubts: list[str]
) -> list[Workload]:
    """The workloads without those of their rules that can't be judged from here."""

    def keeps(workload: Workload, rule: Rule) -> bool:
        if why := _blind_spot(rule, workloads, fits, neighbours):
            doubts.append(f"The {rule} of {workload.name} is left out: {why}.")
        return not why

    return [
        each._replace(rules=tuple(rule for rule in each.rules if keeps(each, rule))) for each in workloads
    ]


def _blind_spot(
    rule: Rule, workloads: Sequence[Workload], fits: Sequence[Fit], neighbours: Neighbours
) -> str:
    if not (key := ALIASES.get(rule.key, rule.key)):
        return "it has no topologyKey, so the API server would refuse it"
    from_aws = key in EC2.labels or key in AUTO_MODE.labels
    if from_aws and not (any(fit.domains(key) for fit in fits) or neighbours.domains(rule.key, Scope())):
        return "no node in sight has that label. Give --cluster"
    if not neighbours.namespaces and any(r.key != NAMESPACE_NAME for r in rule.namespace_selector or ()):
        return "it selects namespaces by their labels, which aren't known. Give them, or --cluster"
    # A new node has no pod to keep away from.
    if neighbours.complete or rule.selector is None or (key == HOSTNAME and rule.kind != AFFINITY):
        return ""
    nearby = (each for each in workloads if rule.covers(each.namespace, neighbours.namespaces))
    if (
        any(meets(dict(each.labels), rule.selector) for each in nearby)
        or neighbours.selected(rule, Scope()).by_node
    ):
        return ""
    return f"where {rule.pods} run isn't known. Give their manifests, or --cluster"


def about_inputs(model: Model, workloads: Sequence[Workload]) -> Iterator[str]:
    if unknown := sorted({name for spec in model.pools for name in unknown_names(spec.pool, model.catalog)}):
        yield f"Left out, as Veneer's catalog lacks them: {some(unknown)}. Add them to catalog.extraFiles."
    ignorable = UNCOUNTED if all(spec.node_class.disk for spec in model.pools) else (*UNCOUNTED, STORAGE)
    ignored = [
        *("resourceClaims" for each in workloads if "resourceClaims" in each.unmodelled),
        *(f"requests for {name}" for each in workloads for name in each.requests if name in ignorable),
    ]
    if ignored:
        yield f"Ignored, though it can change the launch: {some(list(dict.fromkeys(ignored)), 6)}."


def about_launch(explanation: Explanation) -> Iterator[str]:
    if not (first := explanation.first):
        return
    node, instance = first.node, first.selection.candidates[0].instance
    node_class = node.fit.spec.node_class
    if node_class.reserves_capacity and RESERVED in capacity_types(node.fit.requirements + node.requirements):
        yield f"EC2NodeClass {node_class.name} selects capacity reservations. One with room comes first."
    if node_class.hides_max_pods == "kubelet.maxPods":
        yield f"EC2NodeClass {node_class.name} computes maxPods, which Veneer can't. Give --max-pods."
    if not surely_holds(instance, enis := node.requests.get(POD_ENI, 0) // ONE):
        yield f"{instance.name} is taken to hold {count(enis, 'pod ENI')}, as others of its size do."
    late = (tenant for each in explanation.packing.nodes if each.round for tenant in each.tenants)
    if names := sorted({w.name for w, attempt in late if any(r.kind == AFFINITY for r in attempt.rules)}):
        yield (
            f"The pods of {some(names)} wait until those that they seek have a node. "
            "They get a new one here, but may fit on that."
        )


def about_chance(explanation: Explanation) -> Iterator[str]:
    """Where the same pods get more nodes on one day than on another."""
    neighbours = explanation.model.neighbours or Neighbours()
    nodes = Counter(name for node in explanation.packing.nodes for name in {w.name for w, _ in node.tenants})
    placed = [each for each in explanation.workloads if nodes[each.name]]
    for workload, rule in ((each, rule) for each in placed for rule in each.rules if not rule.soft):
        nearby = (each for each in placed if rule.covers(each.namespace, neighbours.namespaces))
        selected = {each.name: each for each in nearby if meets(dict(each.labels), rule.selector)}
        itself = selected.pop(workload.name, None)
        several = any(each.replicas > 1 for each in (workload, *selected.values()))
        if rule.kind == ANTI_AFFINITY and selected and several:
            yield (
                f"{workload.name} keeps away from {some(list(selected))}. "
                "kube-scheduler may scatter one of them over the new nodes, and then the other needs more."
            )
        gathers = itself and rule.kind == AFFINITY and rule.key != HOSTNAME
        if gathers and nodes[workload.name] > 1 and not neighbours.selected(rule, Scope()).by_node:
            yield (
                f"The pods of {workload.name} seek each other by {rule.key}, and none runs yet. "
                "Karpenter may start their nodes in different places, and then needs more."
            )
