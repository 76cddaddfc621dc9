"""The prices that `explain` and `why` go by. Each function adds to `remarks` what it had to assume."""

from collections.abc import Sequence
from typing import NamedTuple

from veneer import sources
from veneer.cli.inputs import Inputs
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.explain import price_metric
from veneer.explain.wording import ESTIMATE_MARK
from veneer.files.price_csv import read_prices
from veneer.files.scrape import Scrape
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.labels import RESERVED
from veneer.karpenter.nodepool import NodePool
from veneer.karpenter.overlay import Overlay
from veneer.karpenter.pricing import Price, PriceList, estimate_prices
from veneer.karpenter.requirements import capacity_types
from veneer.sources import offerings
from veneer.text import count, some


class Priced(NamedTuple):
    """What the prices are for."""

    catalog: Catalog
    pools: Sequence[NodePool]
    overlays: Sequence[Overlay]  # the stored ones, which Karpenter's metric includes
    scrape: Scrape | None = None


def price_list(
    config: Config, inputs: Inputs, path: str | None, live: bool, remarks: list[str]
) -> tuple[str, PriceList]:
    observed = inputs.observed
    priced = Priced(inputs.catalog, observed.pools, list(observed.overlays.values()), inputs.scrape)
    return best_prices(config, priced, path, live, remarks)


def best_prices(
    config: Config, priced: Priced, path: str | None, live: bool, remarks: list[str]
) -> tuple[str, PriceList]:
    """The best prices to be had, and where they are from: file, aws, metric or estimate."""
    if path:
        source, prices = "file", read_prices(path)
        remarks += _gaps(prices, priced)
    elif prices := _from_aws(config, remarks):
        source = "aws"
    elif prices := _from_metric(config, priced, live, remarks):
        source = "metric"
        if any(price.estimated for price in prices):
            remarks.append(
                f"Prices marked {ESTIMATE_MARK} are estimates. Karpenter's price metric includes overlays, "
                "and for these either the pools' overlays differ or one replaced the price. "
                "Give --prices for exact ones."
            )
    else:
        source, prices = "estimate", list(estimate_prices(priced.catalog))
        remarks.append(
            f"Prices marked {ESTIMATE_MARK} are estimates from vCPUs and memory, alike for all generations. "
            "Give --prices for real ones."
        )
    return source, PriceList(prices, priced.catalog)


def _gaps(prices: list[Price], priced: Priced) -> list[str]:
    listed = {price.capacity_type for price in prices} | {RESERVED}
    wanted = {kind for pool in priced.pools for kind in capacity_types(pool.requirements)}
    gaps = [
        f"The price file has no {kind} price, so nothing launches as {kind} here."
        for kind in sorted(wanted - listed)
    ]
    if unknown := sorted({price.instance_type for price in prices} - priced.catalog.by_name.keys()):
        gaps.append(
            f"The price file has {count(len(unknown), 'type')} that Veneer's catalog lacks: {some(unknown)}."
        )
    return gaps


def _from_aws(config: Config, remarks: list[str]) -> list[Price]:
    try:
        return sources.prices(config)
    except UnavailableError as error:
        remarks.append(f"AWS's prices were not read. {error}")
        return []


def _from_metric(config: Config, priced: Priced, live: bool, remarks: list[str]) -> list[Price]:
    samples: list[price_metric.Sample] = []
    if priced.scrape is not None:
        samples += priced.scrape.get(offerings.METRIC, ())
    elif live and config.has_aws and (config.commitments.source == "lumina" or config.has_prometheus):
        try:
            samples += offerings.samples(config)
        except UnavailableError as error:
            remarks.append(f"Karpenter's price metric was not read. {error}")
    return price_metric.list_prices(samples, priced.overlays, priced.pools, priced.catalog)
