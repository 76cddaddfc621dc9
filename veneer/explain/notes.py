"""What a reader should know besides the tables, most surprising first."""

from collections.abc import Iterator

from veneer.explain import packing_notes, price_notes
from veneer.explain.explanation import Explanation, FirstNode
from veneer.karpenter.labels import NODEPOOL
from veneer.karpenter.stamps import DISABLED
from veneer.scheduling.fit import Fit, Obstacle
from veneer.scheduling.packing import Packing, Pending
from veneer.scheduling.pod_rules import HOSTNAME
from veneer.scheduling.selection import FLEET_LIMIT
from veneer.text import count

_NOT_MODELLED = "Not modelled: room on running nodes, and live EC2 capacity."
_MAX_REASONS = 3


def notes(explanation: Explanation) -> Iterator[str]:
    if first := explanation.first:
        if unmet := first.launch.unmet_min_values:
            yield (
                f"This launch fails: the {FLEET_LIMIT} cheapest types have fewer than {unmet.min_values} "
                f"values of {unmet.key}. Lower minValues, or set MIN_VALUES_POLICY to BestEffort."
            )
        if cover := first.node.fit.pool.managed:
            yield (
                f"{first.node.fit.pool.name} is a cover pool of {cover.parent}: it launches on-demand nodes "
                f"that a commitment has paid for, up to its limit. The rest goes to {cover.parent}."
            )
        yield from packing_notes.crowding_daemons(first)
        yield from packing_notes.bypassed_preferences(explanation, first.node)
        yield from price_notes.discounts_that_lose_to_spot(explanation, first)
        yield from price_notes.hidden_preferences(explanation, first)
        yield from price_notes.spot_strategy(first)
        yield from price_notes.unbounded_spot(first)
        yield from _effect_of_fix(explanation, first)
    for pending in explanation.packing.pending:
        reasons = refusals(pending, explanation.packing)
        yield f"{count(pending.pods, 'pod')} of {pending.workload.name} would stay pending. {reasons}"
    for name, winner in explanation.dropped.items():
        yield f"Karpenter drops {name} whole: it conflicts with {winner}. Give them different weights."
    if any(DISABLED in overlay.labels for overlay in explanation.overlays):
        yield "overlays.disabled is set, so Veneer's overlays match nothing."


def refusals(pending: Pending, packing: Packing) -> str:
    """The reasons of the pools that come closest to taking the pods."""
    if obstacle := pending.workload.obstacle:
        return f"{obstacle[0].upper()}{obstacle[1:]}."
    pools = nearest_first(pending, packing)
    reasons = [f"{pool}: {pending.objections[pool].text}" for pool in pools[:_MAX_REASONS]]
    more = [f"and {count(len(pools) - _MAX_REASONS, 'more pool')}"] if len(pools) > _MAX_REASONS else []
    return "; ".join(reasons + more) + "."


def nearest_first(pending: Pending, packing: Packing) -> list[str]:
    """The pools, by how little would have to change for each to take the pods."""
    terms = pending.workload.terms
    named = [each for each in terms[0] if each.key == NODEPOOL]

    def nearness(fit: Fit) -> tuple[bool, bool, bool, int]:
        return (
            all(each.allows(fit.pool.name) for each in named),
            not fit.pool.managed,  # a cover pool mostly repeats its parent's reason
            any(map(fit.matching, terms)),  # the pods select it, even if a taint stops them first
            list(Obstacle).index(pending.objections[fit.pool.name].obstacle),
        )

    return [fit.pool.name for fit in sorted(packing.fits, key=nearness, reverse=True)]


def _effect_of_fix(explanation: Explanation, first: FirstNode) -> Iterator[str]:
    if first.unfixed:
        written = first.unfixed.fit.pool
        fixed = next(spec.pool for spec in explanation.model.pools if spec.pool.name == written.name)
        added = " and ".join(str(each) for each in fixed.listed if each not in written.listed)
        removed = first.without_veneer.candidates[0].instance.name
        yield f"The webhook's fix removes {removed} from NodePool {written.name}. It adds {added}."


def caveats(explanation: Explanation) -> Iterator[str]:
    model = explanation.model
    if any(workload.rules for workload in explanation.workloads):
        if not (model.neighbours and model.neighbours.complete):
            yield "Spread and affinity count only the pods in the files. --cluster adds those that run."
        if any(rule.key != HOSTNAME for workload in explanation.workloads for rule in workload.rules):
            yield "Where several zones would do equally well, Karpenter picks one at random."
    yield _NOT_MODELLED
