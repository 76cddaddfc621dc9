"""Where the past is asked for. Each library is imported on use, as they are slow to load."""

from collections.abc import Collection, Sequence
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from veneer import sources
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.savings.accounting.demand import PastUse
from veneer.savings.accounting.idle import History
from veneer.savings.accounting.shares import Offers
from veneer.savings.accounting.valuation import Valuation


class Past(NamedTuple):
    """What `savings --since` adds. None is unknown, and a note or the failure says why."""

    seconds: float = 0
    history: History | None = None
    saved: float | None = None  # dollars
    notes: Sequence[str] = ()
    failure: str = ""


def look_back(configs: Sequence[Config], seconds: float, now: float) -> Past:
    """The commitments' history is that of the first cluster. The savings are those of all."""
    scraped = [c for c in configs if c.has_prometheus or c.commitments.source == "lumina"]
    settings, past, notes = configs[0].commitments, Past(seconds), []
    try:
        if settings.source == "lumina" or settings.cost_explorer or not scraped:
            past = past._replace(history=sources.history(configs[0], seconds, now))
        else:
            notes.append("What was idle comes from Cost Explorer. Set commitments.costExplorer to see it.")
        if scraped:
            past = past._replace(
                saved=import_module("veneer.sources.own_metrics").saved(scraped, seconds, now)
            )
    except UnavailableError as error:
        return past._replace(failure=f"No history: {error}")
    if past.history and any(each.aws != configs[0].aws for each in configs):
        notes.append("The history shows the commitments that the first context can see, and no others.")
    if len(scraped) < len(configs):
        notes.append("What a cluster saved is read from the Prometheus that scrapes it. Set prometheusUrl.")
    elif past.saved is None:
        notes.append("Prometheus has no veneer_saved_dollars_total: no cover pool ran, or it isn't scraped.")
    return past._replace(notes=[*(past.history.notes if past.history else ()), *notes])


def demand(
    config: Config, seconds: float, now: float, prices: Valuation, spot_pools: Collection[str]
) -> PastUse:
    """What ran in the last `seconds`. `spot_pools` are NodePools that are known to allow spot."""
    use: PastUse = _history(config).demand(config, seconds, now, prices, spot_pools)
    return use


def offers(config: Config, names: Sequence[str]) -> Offers:
    """What new plans would charge for these types, if the source knows."""
    if config.commitments.source != "aws":
        return {}
    offered: Offers = import_module("veneer.sources.aws.offered_rates").offers(config, names)
    return offered


def _history(config: Config) -> ModuleType:
    return import_module(f"veneer.sources.{config.commitments.source}.history")
