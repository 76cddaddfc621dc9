"""The gauges that show commitments. Those of the Go Veneer keep their names and labels."""

from veneer.reconciler.gauges import Instruments
from veneer.savings.commitments.usage import INSTANCES, PLANS, Kind, Usage

_PLAN_LABELS = ("type", "instance_family", "region")
_KINDS = {Kind.COMPUTE: "compute", Kind.EC2_INSTANCE: "ec2-instance", Kind.RESERVED: "reserved"}
_FAMILY_LABELS = ("instance_family", "region")


class UsageMetrics:
    def __init__(self, make: Instruments) -> None:
        gauge, gauges = make.gauge, make.gauges
        self._freshness = gauge("lumina_data_freshness_seconds", "Age of Lumina's oldest Savings Plan input.")
        self._available = gauge("lumina_data_available", "1 if Savings Plan data is fresh.")
        self._ri_available = gauge("reserved_instance_data_available", "1 if RI data is fresh.")
        self._ri_count = gauges(
            "reserved_instance_count", "Scopes with RIs of a type.", "instance_type", "region"
        )
        self._unused = gauges(
            "commitment_unused_dollars_per_hour", "What idle commitments cost.", "kind", "scope"
        )
        self._ends = gauges(
            "commitment_end_timestamp_seconds", "When the first of them ends.", "kind", "scope"
        )
        # Each as the source reports it, and with the ledger applied.
        self._utilization, self._remaining, self._spare = (
            [gauges(f"{kind}_{figure}{name}", meaning, *labels) for figure in ("", "adjusted_")]
            for kind, name, meaning, labels in (
                ("savings_plan", "utilization_percent", "Use of the plans.", _PLAN_LABELS),
                ("savings_plan", "remaining_capacity_dollars", "Unused $/h.", _PLAN_LABELS),
                ("reserved_instance", "spare", "Unused RIs.", _FAMILY_LABELS),
            )
        )

    def show(self, reported: Usage, adjusted: Usage, region: str, now: float) -> None:
        if times := [reported.refreshed[kind] for kind in (PLANS, INSTANCES) if kind in reported.refreshed]:
            self._freshness.set(now - min(times))
        self._available.set(not reported.doubt(Kind.COMPUTE, now))
        self._ri_available.set(not reported.doubt(Kind.RESERVED, now))
        self._ri_count.replace({(name, region): len(z) for name, z in reported.reserved_zones.items()})
        self._show_money(reported, now)
        for index, usage in enumerate((reported, adjusted)):
            plans = {
                ("ec2_instance", target.family, region)
                if target.family
                else ("compute", "all", "all"): balance
                for target, balance in usage.plans.items()
                if balance
            }
            self._utilization[index].replace({labels: b.utilization for labels, b in plans.items()})
            self._remaining[index].replace({labels: b.remaining for labels, b in plans.items()})
            self._spare[index].replace({(f, region): b.remaining for f, b in usage.reserved.items() if b})

    def _show_money(self, usage: Usage, now: float) -> None:
        """What isn't known has no series."""
        unused: dict[tuple[str, ...], float] = {}
        ends: dict[tuple[str, ...], float] = {}
        for holding in usage.holdings:
            target, end = holding.scope.target, holding.ends
            committed, used, dollars = holding.committed, holding.used, holding.dollars
            labels = _KINDS[target.kind], target.instance_type or target.family or "all"
            if end is not None and end <= now:
                continue
            if end is not None:
                ends[labels] = min(end, ends.get(labels, end))
            if not (committed is None or used is None or dollars is None or usage.doubt(target.kind, now)):
                unused[labels] = unused.get(labels, 0) + (committed - used) * dollars
        self._unused.replace(unused)
        self._ends.replace(ends)
