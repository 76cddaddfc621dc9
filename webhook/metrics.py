"""What the webhook exports to Prometheus."""

from collections.abc import Callable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

from veneer.policy.findings import Verdict

_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 5)
_VERDICTS = {"mutate": ("allow", "fix"), "validate": ("allow", "deny")}


class Metrics:
    def __init__(self, certificate_expiry: Callable[[], float]) -> None:
        self._registry = registry = CollectorRegistry()
        requests = Counter(
            "veneer_admission_requests", "Reviews answered.", ["hook", "verdict"], registry=registry
        )
        findings = Counter(
            "veneer_admission_findings", "Findings reported.", ["rule", "severity"], registry=registry
        )
        duration = Histogram(
            "veneer_admission_duration_seconds",
            "Time to decode, judge and answer a review.",
            ["hook"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._errors = Counter(
            "veneer_admission_errors", "Requests answered with an HTTP error.", ["code"], registry=registry
        )
        Gauge(
            "veneer_certificate_expiry_timestamp_seconds",
            "When the serving certificate expires.",
            registry=registry,
        ).set_function(certificate_expiry)
        # Series start at zero, so that increase() sees the first event too.
        self._requests = {(h, v): requests.labels(h, v) for h, known in _VERDICTS.items() for v in known}
        self._duration = {hook: duration.labels(hook) for hook in _VERDICTS}
        self._findings = cache(findings.labels)
        for code in (400, 413, 500):
            self._errors.labels(code)

    def follow_watch(self, up: Callable[[], bool]) -> None:
        text = "1 while EC2NodeClasses and NodePools are known. At 0, reviews go by the settings."
        Gauge("veneer_admission_watch_up", text, registry=self._registry).set_function(up)

    def answered(self, hook: str, verdict: Verdict, seconds: float) -> None:
        self._requests[hook, verdict.outcome].inc()
        self._duration[hook].observe(seconds)
        for finding in verdict.findings:
            self._findings(finding.rule, finding.severity).inc()

    def refused(self, code: int) -> None:
        self._errors.labels(code).inc()

    def exposition(self) -> bytes:
        return generate_latest(self._registry)
