"""Why Karpenter keeps a node. The questions come in the order in which it asks them."""

from veneer.karpenter.labels import RESERVED
from veneer.savings.steering.cover.pools import State as CoverState
from veneer.savings.steering.cover.pools import read_cover
from veneer.scheduling.budgets import EMPTY, UNDERUTILIZED
from veneer.times import format_duration, parse_duration
from veneer.why import holds
from veneer.why.causes import HOURS_A_MONTH, PATIENCE, Cause, Finding, State
from veneer.why.machines import Machine
from veneer.why.scene import PoolRecord, Scene
from veneer.why.shrinking import Shrinking, Waste
from veneer.why.simulation import NO_CHEAPER, Simulation

_WORTH_LISTING = 0.1  # of the node's price


def is_well_used(waste: Waste) -> bool:
    """Whatever holds such a node, it is not worth listing."""
    return not waste.mostly_idle and waste.saving <= _WORTH_LISTING * waste.price


def stays(machine: Machine, pool: PoolRecord, scene: Scene, shrinking: Shrinking) -> Finding:
    waste = shrinking.waste(machine, scene.fits[pool.name])
    if paid := _paid_for(machine, pool):
        return Finding(machine.about, State.STAYS, paid.after(_lead(machine, waste)), stuck=False)
    cause = (
        holds.by_node(machine)
        or holds.by_pods(machine, scene)
        or _policy(pool, waste)
        or _too_soon(machine, pool, scene.now)
        or holds.by_budget(pool, EMPTY if waste.empty else UNDERUTILIZED, scene)
        or Simulation(machine, pool, waste, scene, shrinking).cause()
    )
    saving = waste.saving
    too_big = cause.id == NO_CHEAPER and not saving and waste.mostly_idle
    if too_big and (smaller := shrinking.beyond_the_pool(machine, waste)):
        saving = waste.price - smaller.dollars
        cause = cause._replace(cure=f"Let {pool.source} launch a type such as {smaller.instance_type}.")
    # A type that has no price can only be judged by its use.
    stuck = saving > _WORTH_LISTING * waste.price if waste.price else waste.mostly_idle
    return Finding(
        machine.about,
        State.STAYS,
        cause.after(_lead(machine, waste)),
        saving * HOURS_A_MONTH,
        stuck and not cause.passing,
    )


def _lead(machine: Machine, waste: Waste) -> str:
    share = "under 1%" if waste.share < 0.01 else f"{waste.share:.0%}"
    lead = f"This {machine.claim.capacity_type} {machine.claim.instance_type}"
    if waste.empty:
        return f"{lead} runs nothing but DaemonSets."
    if waste.elsewhere:
        return f"{lead} is {share} requested, and other nodes have room for its pods."
    if cheaper := waste.cheaper:
        return (
            f"{lead} is {share} requested, and one {cheaper.capacity_type} {cheaper.instance_type} would do."
        )
    return f"{lead} is {share} requested."


def _paid_for(machine: Machine, pool: PoolRecord) -> Cause | None:
    if machine.claim.capacity_type == RESERVED:
        return Cause(
            "paid-for", "It fills a capacity reservation, which is billed either way.", "None is needed."
        )
    if pool.spec.pool.managed and (cover := read_cover(pool.spec.pool)).state is not CoverState.SHEDDING:
        message = (
            f"Veneer keeps it in cover pool {pool.name}, as {cover.scope or 'commitments'} have paid for it."
        )
        return Cause(
            "paid-for", message, "None is needed. `veneer status` shows how well the commitment is used."
        )
    return None


def _policy(pool: PoolRecord, waste: Waste) -> Cause | None:
    if pool.spec.static:
        message = f"NodePool {pool.name} is static: it keeps spec.replicas nodes, whatever runs on them."
        return Cause("policy", message, "Lower spec.replicas.")
    if pool.disruption("consolidateAfter") == "Never":
        message = f"NodePool {pool.name} has consolidateAfter: Never, so it keeps even an empty node."
        return Cause("policy", message, f"Set consolidateAfter to a duration, such as 15m, in {pool.source}.")
    if pool.disruption("consolidationPolicy") == "WhenEmpty" and not waste.empty:
        message = f"NodePool {pool.name} has consolidationPolicy: WhenEmpty, so any pod keeps a node."
        return Cause("policy", message, f"Set it to WhenEmptyOrUnderutilized in {pool.source}.")
    return None


def _too_soon(machine: Machine, pool: PoolRecord, now: float) -> Cause | None:
    wait, started = (
        parse_duration(pool.disruption("consolidateAfter") or "0s"),
        machine.condition("Initialized").time,
    )
    quiet = now - (machine.claim.last_pod_event or started)
    if machine.claim.consolidatable or quiet >= wait:
        return None
    return Cause(
        "consolidate-after",
        f"A pod came or went {format_duration(quiet)} ago, and each starts the pool's consolidateAfter of "
        f"{format_duration(wait)} again.",
        f"Shorten consolidateAfter in {pool.source}, or give short-lived pods a pool of their own.",
        passing=now - started < wait + PATIENCE,
    )
