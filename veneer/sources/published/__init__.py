"""Commitments from the reading that `veneer publish` writes for a whole organization."""

from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.karpenter.labels import ON_DEMAND, SPOT
from veneer.karpenter.pricing import ANY_ZONE, Price
from veneer.sources import Observer, Source
from veneer.sources.published.source import PublishedSource


def connect(config: Config, observe: Observer) -> Source:
    return PublishedSource(config, observe)


def prices(config: Config) -> list[Price]:
    """Spot prices are those of the cheapest zone."""
    usage = PublishedSource(config, lambda *_: None).read()
    if usage.error:
        raise UnavailableError(usage.error)
    return [
        Price(name, capacity_type, ANY_ZONE, dollars)
        for capacity_type, listed in ((ON_DEMAND, usage.list_prices), (SPOT, usage.spot_prices))
        for name, dollars in listed.items()
    ]
