"""Karpenter's own price metric, from the Prometheus that scrapes it."""

from collections.abc import Mapping

from veneer.config import Config

METRIC = "karpenter_cloudprovider_instance_type_offering_price_estimate"


def samples(config: Config) -> list[tuple[Mapping[str, str], float]]:
    from veneer.clients.prometheus import PrometheusClient  # slow to import

    client = PrometheusClient(config)
    query = f"max by (instance_type, capacity_type, zone) ({METRIC}{client.selector()})"
    return [(series.labels, series.value) for series in client.query(query)]
