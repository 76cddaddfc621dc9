"""The reconciler's metrics. Those of the Go Veneer keep their names, labels and buckets."""

from collections import Counter as Tally
from collections.abc import Collection, Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from veneer import __version__
from veneer.config import Config
from veneer.karpenter.overlay import Overlay
from veneer.reconciler.apply import Applied
from veneer.savings.commitments.usage import INSTANCES, PLANS, Kind, Usage
from veneer.savings.steering.decisions import Decision
from veneer.savings.steering.overlays import target_of

_PREFERENCE = "preference"
_CAPACITY_TYPES = (*(kind.replace("-", "_") for kind in Kind), _PREFERENCE)
_PLAN_LABELS = ("type", "instance_family", "region")
_FAMILY_LABELS = ("instance_family", "region")
_ERROR_TYPES = {400: "validation", 422: "validation", 404: "not_found"}

_Values = Mapping[tuple[str, ...], float]


class _GaugeSet:
    """A gauge whose series come and go. Unlike clearing it, this leaves no gap for a scrape to fall in."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._values: _Values = {}

    def replace(self, values: _Values) -> None:
        for labels, value in values.items():
            if self._values.get(labels) != value:
                self._gauge.labels(*labels).set(value)
        for labels in self._values.keys() - values.keys():
            self._gauge.remove(*labels)
        self._values = values


class Metrics:
    def __init__(self, config: Config) -> None:
        self.registry = registry = CollectorRegistry()
        self._region = config.aws.region
        ProcessCollector(registry=registry)

        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(name, meaning, labels, "veneer", registry=registry)

        def gauges(name: str, meaning: str, *labels: str) -> _GaugeSet:
            return _GaugeSet(gauge(name, meaning, *labels))

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, "veneer", registry=registry)

        self._duration = Histogram(
            "veneer_reconciliation_duration_seconds",
            "Duration of a pass.",
            buckets=[0.1 * 2**n for n in range(10)],
            registry=registry,
        )
        self._query_duration = Histogram(
            "veneer_prometheus_query_duration_seconds",
            "Duration of a query.",
            ["query_type"],
            registry=registry,
        )
        self._passes = counter("reconciliation_total", "Passes.", "result")
        self._decisions = counter("decision_total", "Decisions.", "capacity_type", "should_exist", "reason")
        self._writes = counter("overlay_operations_total", "Writes.", "operation", "capacity_type")
        self._write_errors = counter(
            "overlay_operation_errors_total", "Failed writes.", "operation", "error_type"
        )
        self._query_errors = counter("prometheus_query_errors_total", "Failed queries.", "query_type")
        self._query_results = gauge(
            "prometheus_query_result_count", "Series in the last answer.", "query_type"
        )
        self._freshness = gauge("lumina_data_freshness_seconds", "Age of Lumina's oldest Savings Plan input.")
        self._available = gauge("lumina_data_available", "1 if Savings Plan data is fresh.")
        self._ri_available = gauge("reserved_instance_data_available", "1 if RI data is fresh.")
        self._ri_count = gauges(
            "reserved_instance_count", "Scopes with RIs of a type.", "instance_type", "region"
        )
        self._overlays = gauges("overlay_count", "Our overlays.", "capacity_type")
        self._violations = gauges("guardrail_violations", "Offending types of a pool.", "nodepool", "rule")
        # Each as Lumina reports it, and with the ledger applied.
        self._utilization, self._remaining, self._spare = (
            [gauges(f"{kind}_{figure}{name}", meaning, *labels) for figure in ("", "adjusted_")]
            for kind, name, meaning, labels in (
                ("savings_plan", "utilization_percent", "Use of the plans.", _PLAN_LABELS),
                ("savings_plan", "remaining_capacity_dollars", "Unused $/h.", _PLAN_LABELS),
                ("reserved_instance", "spare", "Unused RIs.", _FAMILY_LABELS),
            )
        )
        self.rejected = gauge("overlays_rejected", "Our overlays that Karpenter rejected.")
        self.unevaluated = gauge("overlays_unevaluated", "Our overlays that Karpenter has not looked at.")
        self.leader = gauge("leader", "1 on the replica that writes.")

        settings = config.overlays
        gauge("config_overlays_disabled", "1 in disabled mode.").set(settings.disabled)
        gauge("config_utilization_threshold_percent", "The threshold.").set(settings.utilization_threshold)
        info = gauge("info", "Version and mode.", "version", "disabled_mode")
        info.labels(__version__, str(settings.disabled).lower()).set(1)
        for result in ("success", "error"):
            self._passes.labels(result)

    def record_query(self, query_type: str, seconds: float, series: int | None) -> None:
        self._query_duration.labels(query_type).observe(seconds)
        self._query_results.labels(query_type).set(series or 0)
        self._query_errors.labels(query_type).inc(series is None)

    def record_pass(self, seconds: float, succeeded: bool) -> None:
        self._duration.observe(seconds)
        self._passes.labels("success" if succeeded else "error").inc()

    def record_decisions(self, decisions: list[Decision]) -> None:
        tally = Tally((d.target.kind.replace("-", "_"), str(d.exists).lower(), d.code) for d in decisions)
        for labels, count in tally.items():
            self._decisions.labels(*labels).inc(count)

    def record_writes(self, applied: Applied) -> None:
        for write in applied.done:
            self._writes.labels(write.operation, _capacity_type(write.overlay)).inc()
        for failure in applied.failed:
            self._write_errors.labels(failure.write.operation, _ERROR_TYPES.get(failure.status, "api")).inc()

    def show_overlays(self, overlays: Collection[Overlay]) -> None:
        tally = Tally(_capacity_type(overlay) for overlay in overlays if overlay.ours)
        self._overlays.replace({(kind,): tally[kind] for kind in _CAPACITY_TYPES})

    def show_violations(self, violations: _Values) -> None:
        self._violations.replace(violations)

    def show_usage(self, reported: Usage, adjusted: Usage, now: float) -> None:
        if times := [reported.refreshed[kind] for kind in (PLANS, INSTANCES) if kind in reported.refreshed]:
            self._freshness.set(now - min(times))
        self._available.set(not reported.doubt(Kind.COMPUTE, now))
        self._ri_available.set(not reported.doubt(Kind.RESERVED, now))
        self._ri_count.replace({(name, self._region): len(z) for name, z in reported.reserved_zones.items()})
        for index, usage in enumerate((reported, adjusted)):
            plans = {
                ("ec2_instance", target.family, self._region)
                if target.family
                else ("compute", "all", "all"): balance
                for target, balance in usage.plans.items()
                if balance
            }
            self._utilization[index].replace({labels: b.utilization for labels, b in plans.items()})
            self._remaining[index].replace({labels: b.remaining for labels, b in plans.items()})
            self._spare[index].replace(
                {(f, self._region): b.remaining for f, b in usage.reserved.items() if b}
            )


def _capacity_type(overlay: Overlay) -> str:
    return target.kind.replace("-", "_") if (target := target_of(overlay)) else _PREFERENCE
