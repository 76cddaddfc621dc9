"""The gauges that show cover pools, settled overlays and a pause."""

from collections.abc import Mapping

from veneer.config import Config
from veneer.reconciler.gauges import Instruments
from veneer.savings.planner import Observed, Plan
from veneer.savings.steering.discount.commitment_overlays import name_of
from veneer.savings.steering.records import paused_until


class SteeringMetrics:
    def __init__(self, make: Instruments) -> None:
        self._paused = make.gauge("paused_until_timestamp_seconds", "When a pause ends; 0 if there is none.")
        self._settled = make.gauges(
            "overlay_settled", "1 for an overlay that ended a loop.", "overlay", "state"
        )
        self._state = make.gauges(
            "cover_pool_state", "1 for a cover pool's state.", "nodepool", "parent", "state"
        )
        self._limit, self._held, self._requested, self._uncovered = (
            make.gauges(f"cover_pool_{name}", meaning, "nodepool", "parent")
            for name, meaning in (
                ("limit_cpu", "A cover pool's limit."),
                ("cpu", "The vCPUs that a cover pool holds."),
                ("requested_cpu", "The vCPUs that a cover pool's pods request."),
                ("uncovered_dollars_per_hour", "What a shedding cover pool's nodes cost at list price."),
            )
        )

    def show(
        self, plan: Plan, observed: Observed, requested: Mapping[str, float] | None, config: Config
    ) -> None:
        until = paused_until(observed.overlays, observed.pools)
        self._paused.set(until if until > observed.now else 0)
        self._settled.replace(
            {
                (name_of(d.target, config), "on" if d.settled.on else "off"): 1
                for d in plan.decisions
                if d.settled
            }
        )
        covers = {(cover.name, cover.parent): cover for cover in plan.covers.values()}
        self._state.replace({(*labels, cover.state): 1 for labels, cover in covers.items()})
        self._limit.replace({labels: cover.limit for labels, cover in covers.items()})
        self._held.replace({labels: cover.holds for labels, cover in covers.items()})
        self._uncovered.replace({labels: cover.dollars_at_list for labels, cover in covers.items()})
        self._requested.replace(
            {} if requested is None else {labels: requested.get(labels[0], 0) for labels in covers}
        )
