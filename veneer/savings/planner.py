"""Every overlay, cover pool and move that there should be. The reconciler and the commands share it."""

import math
from collections.abc import Iterable, Iterator, Mapping

from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import AUTO_MODE, EC2
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.unreadable import among
from veneer.savings.commitments.usage import COMPUTE
from veneer.savings.steering import problems, records
from veneer.savings.steering.allocator import Allocation
from veneer.savings.steering.cover.limits import Covers
from veneer.savings.steering.cover.pools import Cover, State
from veneer.savings.steering.cover.troubles import troubles
from veneer.savings.steering.discount.commitment_overlays import name_of, overlays_for
from veneer.savings.steering.discount.cover_overlays import discounts
from veneer.savings.steering.grants import Grant, Means
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.moves.choosing import IGNORED
from veneer.savings.steering.observed import Observed
from veneer.savings.steering.plan import Plan
from veneer.savings.steering.preferences import preferred
from veneer.savings.steering.problems import Problem, overlay_subject
from veneer.savings.steering.situation import Situation

__all__ = ["Grant", "Means", "Memory", "Observed", "Plan", "plan"]


def plan(config: Config, catalog: Catalog, observed: Observed, memory: Memory) -> Plan:
    situation = Situation(config, catalog, observed)
    allocation = Allocation(situation, memory)
    moves = allocation.moves
    covers = Covers(allocation.granted, moves.pools, memory.open_room, allocation.standings.ends, situation)
    pools = covers.pools if config.cover.enabled else dict(_abandoned(allocation.stored))
    overlays, found = _overlays(allocation, pools, situation)
    found += [
        *problems.weight_problems(config.overlays.weights),
        *map(problems.unreadable, (*observed.unreadable, *among(observed.overlays.values()))),
        *troubles(allocation.parents, pools, situation),
        *allocation.problems,
        *([Problem(None, "MarkIgnored", f"{IGNORED}.")] if moves.waiting == IGNORED else []),
    ]
    return Plan(
        overlays,
        list(allocation.discounts.decisions.values()),
        found,
        situation.shared if observed.usage else None,
        allocation.memory._replace(open_room=covers.open_room),
        pools,
        _next_change(situation, [*allocation.standings.ends.values(), *covers.due, moves.due]),
        allocation,
        moves,
    )


def _abandoned(stored: Iterable[Cover]) -> Iterator[tuple[str, Cover]]:
    """Without cover.enabled we have no right to write to these. They lose their discount."""
    for cover in stored:
        state = cover.state if cover.state is State.SHEDDING else State.PAUSED
        yield cover.name, cover._replace(state=state, reason="cover.enabled is false")


def _overlays(
    allocation: Allocation, covers: Mapping[str, Cover], situation: Situation
) -> tuple[dict[str, Overlay], list[Problem]]:
    config, stored = situation.config, situation.observed.overlays
    providers = [each for each in (EC2, AUTO_MODE) if any(pool.provider is each for pool in allocation.pools)]
    wanted = [
        overlay
        for target, decision in allocation.discounts.decisions.items()
        for overlay in overlays_for(
            decision, config, providers or [EC2], tuple(sorted(allocation.skipped[target]))
        )
    ]
    found: list[Problem] = []
    if config.preferences.enabled:
        own, found = preferred(allocation.pools, _under_compute(allocation, situation), wanted, situation)
        wanted += own
    wanted += discounts(covers.values(), situation.pools, config)
    if records.paused_until(stored) > situation.now:
        wanted.append(stored[records.PAUSE])
    if missing := situation.observed.no_overlays:
        return {}, [
            *found,
            *([Problem(None, "NoOverlays", f"Preferences do nothing. {missing}")] if wanted else []),
        ]

    overlays = {overlay.name: overlay for overlay in wanted}
    for name, overlay in stored.items():
        if name in overlays and not overlay.ours:
            del overlays[name]
            message = (
                f"Veneer needs the name {name}, but this overlay is someone else's. Rename or delete it."
            )
            found.append(Problem(overlay_subject(overlay), "NameTaken", message))
    return overlays, found


def _under_compute(allocation: Allocation, situation: Situation) -> set[str]:
    """The pools whose preferences the Compute overlay would hide."""
    settings = situation.config.overlays
    in_the_way = situation.observed.overlays.get(name_of(COMPUTE, situation.config))
    exists = COMPUTE in allocation.memory.wanted and (in_the_way is None or in_the_way.ours)
    if not (exists and problems.room_for_composed(settings.weights)):
        return set()
    selected = settings.compute_savings_plan.node_pool_selector.names or (
        pool.name for pool in allocation.pools
    )
    return set(selected) - allocation.skipped[COMPUTE]


def _next_change(situation: Situation, times: list[float]) -> float:
    observed = situation.observed
    times += [records.paused_until(observed.overlays, observed.pools)]
    times += [holding.ends for holding in situation.reported.holdings if holding.ends]
    return min((time for time in times if time > situation.now), default=math.inf)
