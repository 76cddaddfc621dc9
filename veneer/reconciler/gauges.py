"""Makes metrics that belong to one registry."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Counter, Gauge

Values = Mapping[tuple[str, ...], float]


class GaugeSet:
    """A gauge whose series come and go. Unlike clearing it, this leaves no gap for a scrape to fall in."""

    def __init__(self, gauge: Gauge) -> None:
        self._gauge = gauge
        self._values: Values = {}

    def replace(self, values: Values) -> None:
        for labels, value in values.items():
            if self._values.get(labels) != value:
                self._gauge.labels(*labels).set(value)
        for labels in self._values.keys() - values.keys():
            self._gauge.remove(*labels)
        self._values = values


class Instruments:
    def __init__(self, registry: CollectorRegistry) -> None:
        self._registry = registry

    def gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, "veneer", registry=self._registry)

    def gauges(self, name: str, meaning: str, *labels: str) -> GaugeSet:
        return GaugeSet(self.gauge(name, meaning, *labels))

    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, "veneer", registry=self._registry)
