"""What a reader should know besides the tables, most surprising first."""

from collections.abc import Iterator

from veneer.explain import packing_notes, price_notes
from veneer.explain.explanation import Explanation
from veneer.karpenter.quantities import STORAGE
from veneer.karpenter.reach import unknown_names
from veneer.karpenter.stamps import DISABLED
from veneer.scheduling.allocatable import UNCOUNTED
from veneer.scheduling.selection import FLEET_LIMIT
from veneer.text import count, some

_NOT_MODELLED = (
    "Not modelled: room on running nodes, topology spread, pod affinity, volumes, host ports, "
    "and live EC2 capacity."
)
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
    for workload, pods, refusals in explanation.packing.pending:
        reasons = "; ".join(f"{pool}: {reason}" for pool, reason in list(refusals.items())[:_MAX_REASONS])
        more = (
            f"; and {count(len(refusals) - _MAX_REASONS, 'more pool')}"
            if len(refusals) > _MAX_REASONS
            else ""
        )
        yield f"{count(pods, 'pod')} of {workload.name} would stay pending. {reasons}{more}."
    for name, winner in explanation.dropped.items():
        yield f"Karpenter drops {name} whole: it conflicts with {winner}. Give them different weights."
    if any(DISABLED in overlay.labels for overlay in explanation.overlays):
        yield "overlays.disabled is set, so Veneer's overlays match nothing."


def caveats(explanation: Explanation) -> Iterator[str]:
    model, workloads = explanation.model, explanation.workloads
    if unknown := sorted({name for spec in model.pools for name in unknown_names(spec.pool, model.catalog)}):
        yield f"Left out, as Veneer's catalog lacks them: {some(unknown)}. Add them to catalog.extraFiles."
    ignorable = UNCOUNTED if all(spec.node_class.disk for spec in model.pools) else (*UNCOUNTED, STORAGE)
    ignored = [
        *(field for workload in workloads for field in workload.unmodelled),
        *(
            f"requests for {name}"
            for workload in workloads
            for name in workload.requests
            if name in ignorable
        ),
    ]
    if ignored:
        yield f"Ignored, though it can change the launch: {some(list(dict.fromkeys(ignored)), 6)}."
    yield _NOT_MODELLED
