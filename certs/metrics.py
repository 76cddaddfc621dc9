"""`veneer-certs` reads the hook configurations anyway, so it is what tells when they are gone."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Gauge, generate_latest


def page(registered: Mapping[str, bool]) -> bytes:
    metrics = CollectorRegistry()
    gauge = Gauge("veneer_hook_registered", "1 if the hook configuration exists.", ["kind"], registry=metrics)
    for kind, found in registered.items():
        gauge.labels(kind).set(found)
    return generate_latest(metrics)
