"""Commitments as Lumina exports them to Prometheus."""

from veneer.config import Config
from veneer.sources import Observer, Source


def connect(config: Config, observe: Observer) -> Source:
    from veneer.sources.lumina.queries import LuminaClient  # a saved scrape needs no client library

    return LuminaClient(config, observe)
