"""The queries that read Lumina's series, all as of one moment."""

import json
import math
import re
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from veneer.clients.prometheus import PrometheusClient, Series
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import UnavailableError
from veneer.savings.commitments.usage import INSTANCES, SPOT, STALE_AFTER, Census, Usage
from veneer.sources import Observer
from veneer.sources.lumina import checks
from veneer.sources.lumina import series as lumina
from veneer.sources.lumina.freshness import Freshness
from veneer.sources.lumina.reading import read_usage
from veneer.sources.lumina.series import Labels, Readings, Samples, is_own

_HISTORY = 600
_LONGEST_INTERVAL = 120  # between scrapes
_INGESTION_DELAY = 15
_SAME_SAMPLE = 2  # Lumina updates its ages once a second, so one sample's time varies by this much
_IDS_IN_A_URL = 150
_COST = "cost"  # the label under which count_values reports a value
_GROUPS = ", ".join(lumina.GROUP_LABELS)


class _Scrapes(NamedTuple):
    """When to read, so that the last two scrapes are both in view."""

    at: float
    since: float
    refreshed: float  # when Lumina took the sample that they show


class _Others(NamedTuple):
    """The instances that we read for their prices, and not for what they use of a commitment.

    Instances are most of Prometheus's work, so these are read only once for each of Lumina's samples.
    """

    sampled: float = -math.inf
    spot: Samples = ()
    elsewhere: Samples = ()  # those of other accounts


class LuminaClient:
    def __init__(self, config: Config, observe: Observer = lambda *_: None) -> None:
        config.require_aws()
        self.config = config
        self._prometheus = PrometheusClient(config)
        self._observe = observe
        self._others = _Others()
        names = config.prometheus.labels
        self._account, self._region = (
            {names.account_id: config.aws.account_id},
            {names.region: config.aws.region},
        )

    def read(self, instance_ids: Sequence[str] = ()) -> Usage:
        """A failure is part of the reading: it makes every figure unknown."""
        try:
            return self._read(instance_ids)
        except UnavailableError as error:
            return Usage(error=str(error))

    def check(self) -> Iterator[Result]:
        return checks.check(self.config, self.read)

    def _read(self, instance_ids: Sequence[str]) -> Usage:
        clock = self._query("data_freshness", "vector(time())")
        if not clock:
            raise UnavailableError(
                f"Prometheus at {self._prometheus.url}: it answers nothing, not even the time."
            )
        now, skew = clock[0].value, time.time() - clock[0].value
        # Our clock matters only if it is clearly off: the difference also holds the query's round trip.
        skew = skew if abs(skew) > 2 else 0
        replicas = list(self._own_scrapes(now))
        refreshed = [(labels, scrapes.refreshed + skew) for labels, scrapes in replicas]
        newest = {
            labels["data_type"]: s for labels, s in sorted(replicas, key=lambda pair: pair[1].refreshed)
        }
        if INSTANCES not in newest:
            return read_usage(Readings(), Freshness(refreshed, self.config, now + skew), self.config)
        # While Lumina restarts, some data types still come from the old process. Keep its series in view.
        moment = _Moment(
            self._query, self._prometheus, newest[INSTANCES].at, min(s.since for s in newest.values())
        )
        refreshed += [
            (labels, moment.at - age + skew)
            for labels, age in moment.ask("data_freshness", moment.latest(lumina.FRESHNESS))
            if 0 <= age < math.inf and not is_own(labels, self.config)
        ]
        freshness = Freshness(refreshed, self.config, now + skew)
        return read_usage(self._readings(moment, freshness, instance_ids), freshness, self.config)

    def _readings(self, moment: "_Moment", freshness: Freshness, instance_ids: Sequence[str]) -> Readings:
        ask, latest, own = moment.ask, moment.latest, self._account | self._region

        def instances(labels: Labels, extra: str = "") -> str:
            behind = [
                latest(lumina.INSTANCE_COST, {**replica, **labels}) for replica in freshness.behind(INSTANCES)
            ]
            return " unless ".join([latest(lumina.INSTANCE_COST, labels, extra), *behind])

        commitments, reservations = (
            ask("sp_utilization", latest(lumina.COMMITMENT)),
            ask("ri", latest(lumina.RESERVED)),
        )
        readings = Readings(
            commitments,
            ask("sp_capacity", latest(lumina.REMAINING)),
            ask("sp_end", latest(lumina.HOURS_LEFT)),
            reservations,
            ask("ri_count", latest(lumina.RESERVED_COUNT, own)),
        )
        if not (commitments or reservations):
            return readings
        present = set()
        for start in range(0, len(instance_ids), _IDS_IN_A_URL):
            pattern = "|".join(
                re.escape(each).replace("\\-", "-") for each in instance_ids[start : start + _IDS_IN_A_URL]
            )
            found = ask(
                "instance_ids",
                f"group by (instance_id) ({instances(own, f'instance_id=~{json.dumps(pattern)}')})",
            )
            present |= {labels["instance_id"] for labels, _ in found}
        counted = f"sum(min by (instance_family) ({latest(lumina.INSTANCE_COUNT, own)}))"
        running = sum(count for _, count in ask("instances", counted))

        def by_cost(query_type: str, labels: Labels, extra: str) -> Samples:
            # Both scrapes in view show the same sample, so an instance in either is one instance.
            each_once = f"max by (instance_id, {_GROUPS}) ({instances(labels, extra)})"
            return ask(query_type, f'count_values by ({_GROUPS}) ("{_COST}", {each_once})')

        on_demand, others = by_cost("instances", own, f'cost_type!="{SPOT}"'), self._others
        complete = sum(count for _, count in (*on_demand, *others.spot)) >= running
        if not complete or abs(freshness.own[INSTANCES] - others.sampled) > _SAME_SAMPLE:
            [(label, account)] = self._account.items()
            others = self._others = _Others(
                freshness.own[INSTANCES],
                by_cost("instance_costs", own, f'cost_type="{SPOT}"'),
                by_cost("instance_costs", self._region, f"{label}!={json.dumps(account)}"),
            )
        return readings._replace(
            instance_counts=lumina.by_group((*on_demand, *others.spot)),
            instance_costs=lumina.median_costs(
                (labels, [float(labels[_COST])] * int(count))
                for labels, count in (*on_demand, *others.spot, *others.elsewhere)
            ),
            running=running,
            census=Census(frozenset(present), frozenset(instance_ids)),
        )

    def _own_scrapes(self, now: float) -> Iterator[tuple[Labels, _Scrapes]]:
        """For each data type of each replica."""
        promql = f"{lumina.FRESHNESS}{self._prometheus.selector(self._account)}[{_HISTORY}s]"
        for series in self._query("data_freshness", promql, now):
            wanted = is_own(series.labels, self.config) and series.labels.get("data_type") in STALE_AFTER
            if wanted and (scrapes := _scrapes(series, now)):
                yield series.labels, scrapes

    def _query(self, query_type: str, promql: str, at: float | None = None) -> list[Series]:
        started, count = time.monotonic(), None
        try:
            result = self._prometheus.query(promql, at)
            count = len(result)
            return result
        finally:
            self._observe(query_type, time.monotonic() - started, count)


class _Moment(NamedTuple):
    query: Callable[[str, str, float], list[Series]]
    prometheus: PrometheusClient
    at: float
    since: float

    def latest(self, metric: str, labels: Labels | None = None, extra: str = "") -> str:
        """Lumina clears its gauges before it refills them, so the last scrape alone may lack a series."""
        window = math.ceil((self.at - self.since) * 1000)
        return f"last_over_time({metric}{self.prometheus.selector(labels, extra)}[{window}ms])"

    def ask(self, query_type: str, promql: str) -> Samples:
        return [(series.labels, series.value) for series in self.query(query_type, promql, self.at)]


def _scrapes(freshness: Series, now: float) -> _Scrapes | None:
    """None if this Lumina is no longer being scraped."""
    samples = freshness.samples[-3:]
    last, age = samples[-1]
    interval = last - samples[-2][0] if len(samples) > 1 else _LONGEST_INTERVAL
    if not 0 <= age < math.inf or now - last > 2 * interval + _INGESTION_DELAY:
        return None
    # Lumina resets the age before it has worked out the figures. Until a second scrape confirms a new
    # sample, keep to the old one: the ledger covers what has happened since.
    if len(samples) == 3 and age < samples[1][1]:
        samples, now = samples[:2], samples[1][0] + 0.001
    previous = samples[-2][0] if len(samples) > 1 else last - interval
    return _Scrapes(now, previous - min(interval / 4, 1), samples[-1][0] - samples[-1][1])
