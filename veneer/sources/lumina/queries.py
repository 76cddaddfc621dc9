"""The queries that read Lumina's series, all as of one moment."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

from veneer.clients.prometheus import PrometheusClient, Series
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import UnavailableError
from veneer.savings.commitments.usage import INSTANCES, STALE_AFTER, Usage
from veneer.sources import Observer
from veneer.sources.lumina import checks
from veneer.sources.lumina import series as lumina
from veneer.sources.lumina.series import Readings, Samples, is_own, read_usage

_HISTORY = 600
_LONGEST_INTERVAL = 120  # between scrapes
_INGESTION_DELAY = 15
_GROUPS = ", ".join(lumina.GROUP_LABELS)


class _Scrapes(NamedTuple):
    """When to read, so that the last two scrapes are both in view."""

    at: float
    since: float
    refreshed: float  # when Lumina took the sample that they show


class LuminaClient:
    def __init__(self, config: Config, observe: Observer = lambda *_: None) -> None:
        config.require_aws()
        self._config = config
        self._prometheus = PrometheusClient(config)
        self._observe = observe
        names, selector = config.prometheus.labels, self._prometheus.selector
        account, region = {names.account_id: config.aws.account_id}, {names.region: config.aws.region}
        self._everywhere, self._own = selector(), selector(account | region)
        self._account = selector(account)
        self._own_on_demand = selector(account | region | {"lifecycle": "on-demand"})
        self._region_on_demand = selector(region | {"lifecycle": "on-demand"})

    def read(self) -> Usage:
        """A failure is part of the reading: it makes every figure unknown."""
        try:
            return read_usage(self._readings(), self._config)
        except UnavailableError as error:
            return Usage(error=str(error))

    def check(self) -> Iterator[Result]:
        return checks.check(self._config, self.read)

    def _readings(self) -> Readings:
        clock = self._query("data_freshness", "vector(time())")
        if not clock:
            raise UnavailableError(
                f"Prometheus at {self._prometheus.url}: it answers nothing, not even the time."
            )
        now, skew = clock[0].value, time.time() - clock[0].value
        newest = self._newest_scrapes(now)
        # Our clock matters only if it is clearly off: the difference also holds the query's round trip.
        refreshed = {
            kind: scrapes.refreshed + (skew if abs(skew) > 2 else 0) for kind, scrapes in newest.items()
        }
        if INSTANCES not in newest:
            return Readings(refreshed, [], [], [], [], [], [])
        # While Lumina restarts, some data types still come from the old process. Keep its series in view.
        at, since = newest[INSTANCES].at, min(scrapes.since for scrapes in newest.values())
        window = f"{math.ceil((at - since) * 1000)}ms"

        def ask(query_type: str, promql: str) -> Samples:
            return [(series.labels, series.value) for series in self._query(query_type, promql, at)]

        # Lumina clears its gauges before it refills them, so the last scrape alone may lack a series.
        def latest(query_type: str, metric: str, selector: str) -> Samples:
            return ask(query_type, f"last_over_time({metric}{selector}[{window}])")

        def instances(selector: str) -> str:
            return f"last_over_time({lumina.INSTANCE_COST}{selector}[{window}])"

        def counted(selector: str) -> Samples:
            # Both scrapes in view show the same sample, so an instance in either is one instance.
            each_once = f"group by (instance_id, {_GROUPS}) ({instances(selector)})"
            return ask("instances", f"count by ({_GROUPS}) ({each_once})")

        commitments = latest("sp_utilization", lumina.COMMITMENT, self._everywhere)
        reservations = latest("ri", lumina.RESERVED, self._own)
        counts = counted(self._own_on_demand) if commitments or reservations else []
        medians = f"quantile by (instance_type, cost_type) (0.5, {instances(self._region_on_demand)})"
        return Readings(
            refreshed,
            commitments,
            latest("sp_capacity", lumina.REMAINING, self._everywhere),
            reservations,
            latest("ri_count", lumina.RESERVED_COUNT, self._own),
            # Spot instances matter only as proof that the series are switched on.
            counted(self._own) if reservations and not counts else counts,
            ask("instance_costs", medians) if commitments else [],
        )

    def _newest_scrapes(self, now: float) -> dict[str, _Scrapes]:
        """By data type, from whichever Lumina replica has the newest sample."""
        newest: dict[str, _Scrapes] = {}
        for series in self._query("data_freshness", f"{lumina.FRESHNESS}{self._account}[{_HISTORY}s]", now):
            kind = series.labels.get("data_type", "")
            scrapes = (
                _scrapes(series, now) if is_own(series.labels, self._config) and kind in STALE_AFTER else None
            )
            if scrapes and (kind not in newest or scrapes.refreshed > newest[kind].refreshed):
                newest[kind] = scrapes
        return newest

    def _query(self, query_type: str, promql: str, at: float | None = None) -> list[Series]:
        started, count = time.monotonic(), None
        try:
            result = self._prometheus.query(promql, at)
            count = len(result)
            return result
        finally:
            self._observe(query_type, time.monotonic() - started, count)


def _scrapes(freshness: Series, now: float) -> _Scrapes | None:
    """None if this Lumina is no longer being scraped."""
    samples = freshness.samples[-3:]
    last, age = samples[-1]
    interval = last - samples[-2][0] if len(samples) > 1 else _LONGEST_INTERVAL
    if not math.isfinite(age) or now - last > 2 * interval + _INGESTION_DELAY:
        return None
    # Lumina resets the age before it has worked out the figures. Until a second scrape confirms a new
    # sample, keep to the old one: the ledger covers what has happened since.
    if len(samples) == 3 and age < samples[1][1]:
        samples, now = samples[:2], samples[1][0] + 0.001
    previous = samples[-2][0] if len(samples) > 1 else last - interval
    return _Scrapes(now, previous - min(interval / 4, 1), samples[-1][0] - samples[-1][1])
