"""What packing decides before any price is looked at: defeated preferences, and crowded nodes."""

from collections.abc import Iterator

from veneer.explain.explanation import Explanation, FirstNode
from veneer.karpenter import labels, quantities
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.quantities import MIB, ONE, format_amount, format_resources
from veneer.karpenter.requirements import Requirement, capacity_types, satisfiable
from veneer.karpenter.stamps import NUMBER
from veneer.karpenter.typeset import TypeSet
from veneer.preferences.overlays import is_composed
from veneer.scheduling.fit import demand
from veneer.scheduling.launch import Model
from veneer.scheduling.packing import Node
from veneer.text import count, some


def crowding_daemons(first: FirstNode) -> Iterator[str]:
    fit, name = first.node.fit, first.selection.candidates[0].instance.name
    instance = fit.reach.catalog.having(labels.TYPE, [name])
    for resource in (quantities.CPU, quantities.MEMORY, quantities.PODS):
        taken, whole = fit.sizes.taken(resource, instance), fit.sizes.allocatable[instance][resource]
        if 0 < whole < 2 * sum(taken.values()):
            yield (
                f"DaemonSets take {sum(taken.values()) / whole:.0%} of the {format_amount(resource, whole)} "
                f"that {name} has for pods: {some(list(taken))}. Larger nodes would waste less."
            )
            return


def bypassed_preferences(explanation: Explanation, node: Node) -> Iterator[str]:
    model, fit = explanation.model, node.fit
    # A preferred type that is metal doesn't count while an ordinary one beats it to the launch.
    ordinary = ~model.catalog.exotic
    eligible = ordinary if node.types & ordinary and not fit.has_min_values else model.catalog.all
    allowed = eligible & node.affordable & fit.matching(node.requirements)
    for overlay in explanation.overlays:
        favoured = _favoured(overlay, node) & eligible
        if favoured & allowed and not favoured & node.types:
            yield (
                f"Packing removed every type that {overlay.name} prefers. "
                f"{_gap(node, favoured & allowed, allowed)} {_remedy(model, node, favoured, allowed)}"
            )


def _favoured(overlay: Overlay, node: Node) -> TypeSet:
    """The types that a preference makes cheaper, in a capacity type and a zone that the node can have."""
    if not (overlay.ours and NUMBER in overlay.labels and overlay.apply(1) < 1) or is_composed(overlay):
        return 0
    types, kinds, zones = overlay.coverage(node.fit.pool, node.fit.reach.catalog)
    required = node.fit.requirements + node.requirements
    in_reach = satisfiable([*zones, *(r for r in required if r.key == labels.ZONE)])
    return types if in_reach and set(kinds) & set(capacity_types(required)) else 0


def _gap(node: Node, preferred: TypeSet, allowed: TypeSet) -> str:
    catalog = node.fit.reach.catalog
    vcpus, memory = catalog.ladder(labels.CPU), catalog.ladder(labels.MEMORY)
    top, pool_top = vcpus.highest(preferred), vcpus.highest(allowed)
    batch = f"The first node's batch of {count(node.pods, 'pod')} needs {format_resources(node.requests)}"
    if (
        not node.fit.holding({quantities.CPU: node.requests.get(quantities.CPU, 0)}, preferred)
        and top < pool_top
    ):
        return (
            f"{batch}. The pool's preferred types end at {top:g} vCPUs and its others at {pool_top:g}, "
            f"so batches between {top:g} and {pool_top:g} vCPUs bypass the preference."
        )
    most = format_amount(quantities.MEMORY, int(memory.highest(preferred)) * MIB)
    slots = not node.fit.holding({quantities.PODS: node.pods * ONE}, preferred)
    return (
        f"{batch}. The pool's preferred types end at {top:g} vCPUs and {most}, "
        f"and none has {'that many pod slots' if slots else 'that much left for pods'}."
    )


def _remedy(model: Model, node: Node, favoured: TypeSet, allowed: TypeSet) -> str:
    fit, catalog = node.fit, model.catalog
    preferred, remedies = favoured & allowed, []
    cpu, memory = (
        Requirement(
            fit.pool.provider.keys[label], "Lt", (str(int(catalog.ladder(label).highest(preferred)) + 1),)
        )
        for label in (labels.CPU, labels.MEMORY)
    )
    if caps := next(
        (c for c in ((cpu,), (memory,), (cpu, memory)) if _closes_gap(model, node, c, preferred)), None
    ):
        added = " and ".join(f'{{key: {cap.key}, operator: Lt, values: ["{cap.values[0]}"]}}' for cap in caps)
        remedies.append(f"add {added} to the pool's requirements")
    beyond = fit.reach.without(labels.CPU, labels.MEMORY, labels.SIZE) & ~fit.reach.types
    beyond &= catalog.select(fit.pool.provider, node.requirements)
    beyond &= model.prices.offered(fit.requirements + node.requirements)
    if bigger := fit.within(fit.spec.room, fit.holding(node.requests, favoured & beyond)):
        smallest = min(catalog.members(bigger), key=lambda instance: (instance.vcpus, instance.memory_mib))
        remedies.append(f"let the pool launch {smallest.name}, with {smallest.vcpus} vCPUs")
    if remedies:
        return f"To close the gap, {', or '.join(remedies)}."
    if not all(fit.holding(demand(workload), preferred) for workload, _ in node.tenants):
        return "One pod alone is too big for them, so only smaller requests would help."
    return (
        "No cap on size closes the gap: give the preferred types a pool of their own, with a higher weight."
    )


def _closes_gap(model: Model, node: Node, caps: tuple[Requirement, ...], preferred: TypeSet) -> bool:
    """Advice is tried before it is given: the same pods are packed again under the caps."""
    capped = node.fit.spec._replace(pool=node.fit.pool.with_requirements(caps), room={})
    packing = model._replace(pools=[capped]).pack([workload for workload, _ in node.tenants])
    return not packing.pending and all(each.types & preferred for each in packing.nodes)
