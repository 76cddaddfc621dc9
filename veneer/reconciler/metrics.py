"""The reconciler's metrics. Those of the Go Veneer keep their names, labels and buckets."""

from collections import Counter as Tally
from collections.abc import Collection

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector

from veneer import __version__
from veneer.config import Config
from veneer.karpenter import stamps
from veneer.karpenter.overlay import Overlay
from veneer.reconciler.apply import Applied
from veneer.reconciler.gauges import Instruments, Values
from veneer.reconciler.saved_metrics import SavedMetrics
from veneer.reconciler.steering_metrics import SteeringMetrics
from veneer.reconciler.usage_metrics import UsageMetrics
from veneer.savings.commitments.usage import Kind
from veneer.savings.steering.discount.commitment_overlays import target_of
from veneer.savings.steering.discount.thresholds import Decision
from veneer.savings.steering.writes import ClaimWrite, Write

_CAPACITY_TYPES = (*(kind.replace("-", "_") for kind in Kind), stamps.PREFERENCE, stamps.COVER)
_ERROR_TYPES = {400: "validation", 422: "validation", 404: "not_found"}


class Metrics:
    def __init__(self, config: Config) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        make = Instruments(registry)
        gauge, gauges, counter = make.gauge, make.gauges, make.counter
        self.usage = UsageMetrics(make)
        self.steering = SteeringMetrics(make)
        self.saved = SavedMetrics(make)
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
        self._moves = counter("moves_total", "Nodes marked, and marks taken back.", "nodepool", "purpose")
        self._query_errors = counter("prometheus_query_errors_total", "Failed queries.", "query_type")
        self._query_results = gauge(
            "prometheus_query_result_count", "Series in the last answer.", "query_type"
        )
        self._overlays = gauges("overlay_count", "Our overlays.", "capacity_type")
        self._violations = gauges("guardrail_violations", "Offending types of a pool.", "nodepool", "rule")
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
            if isinstance(write, ClaimWrite):
                self._moves.labels(write.claim.pool, write.move.purpose if write.move else "cancelled").inc()
                continue
            kind = _capacity_type(write.overlay) if isinstance(write, Write) else "cover_pool"
            self._writes.labels(write.operation, kind).inc()
        for failure in applied.failed:
            self._write_errors.labels(failure.write.operation, _ERROR_TYPES.get(failure.status, "api")).inc()

    def show_overlays(self, overlays: Collection[Overlay]) -> None:
        tally = Tally(_capacity_type(overlay) for overlay in overlays if overlay.ours)
        self._overlays.replace({(kind,): tally[kind] for kind in _CAPACITY_TYPES})

    def show_violations(self, violations: Values) -> None:
        self._violations.replace(violations)


def _capacity_type(overlay: Overlay) -> str:
    if target := target_of(overlay):
        return target.kind.replace("-", "_")
    return (
        kind
        if (kind := overlay.labels.get(stamps.TYPE)) in (stamps.COVER, stamps.RECORD)
        else stamps.PREFERENCE
    )
