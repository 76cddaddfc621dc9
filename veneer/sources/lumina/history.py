"""The past of Lumina's series, from Prometheus: what was idle, and what ran."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from veneer.clients.prometheus import PrometheusClient, Series
from veneer.config import Config
from veneer.karpenter.labels import SPOT as SPOT_CAPACITY
from veneer.savings.accounting.demand import PastUse, Ran, tabulated
from veneer.savings.accounting.idle import History
from veneer.savings.accounting.valuation import Valuation
from veneer.savings.commitments.usage import BY_RESERVATION, SPOT
from veneer.sources.lumina.series import COMMITMENT, INSTANCE_COST, REMAINING, RESERVED_COUNT
from veneer.sources.own_metrics import COPIES, COVER_NODES
from veneer.times import DAY, HOUR, MINUTE

_POINTS = 60
_LOOK_EVERY = 15 * MINUTE
_UNPRICED = "Lumina has no prices for RIs, so the history counts idle RIs and leaves them out of its dollars."
_ESTIMATED = "Lumina shows no list price for an instance that a plan covers, so some prices are estimates."
_NO_COVER = (
    f"Prometheus has no {COVER_NODES}. If cover pools ran, their nodes count as on-demand use "
    "and the advice is too large: have it scrape every cluster's reconciler."
)


def idle(config: Config, seconds: float, now: float) -> History:
    prometheus, step = PrometheusClient(config), math.ceil(seconds / _POINTS)

    def by_step(promql: str) -> dict[float, float]:
        # A subquery's steps are multiples of its step, so ask as of the next one to see the newest samples.
        answer = prometheus.query(
            f"({promql})[{step * _POINTS * 1000 - 1}ms:{step}s]", math.ceil(now / step) * step
        )
        return {end - step: value for s in answer for end, value in s.samples if math.isfinite(value)}

    def of_plans(metric: str) -> dict[float, float]:
        for_ec2 = prometheus.selector(matcher='type=~"compute|ec2_instance"')
        # Each plan once, however many replicas export it. One that is overdrawn has nothing idle.
        return by_step(
            f"sum(clamp_min(min by (savings_plan_arn) (avg_over_time({metric}{for_ec2}[{step}s])), 0))"
        )

    names = config.prometheus.labels
    own = {names.account_id: config.aws.account_id, names.region: config.aws.region}
    owned = f"sum(max by (instance_family) ({RESERVED_COUNT}{prometheus.selector(own)}))"
    covered = f"{INSTANCE_COST}{prometheus.selector(own | {'cost_type': BY_RESERVATION})}"
    spare = by_step(f"clamp_min({owned} - (count(group by (instance_id) ({covered})) or vector(0)), 0)")
    unused = dict.fromkeys(spare, 0.0) | of_plans(REMAINING)
    return History(step, unused, of_plans(COMMITMENT), spare, [_UNPRICED] if any(spare.values()) else [])


def demand(
    config: Config, seconds: float, now: float, prices: Valuation, spot_pools: Collection[str]
) -> PastUse:
    """The reconciler's own metric tells which cover nodes tolerate spot, so `spot_pools` isn't needed."""
    prometheus, region = PrometheusClient(config), config.prometheus.labels.region
    kinds, running = f"instance_type, cost_type, {region}", f"{INSTANCE_COST}{prometheus.selector()}"
    instances = f"count by ({kinds}) (group by (instance_id, {kinds}) ({running}))"
    of_leaders = f"max without (instance, pod, {COPIES}) ({COVER_NODES}{prometheus.selector()})"
    covers = f"sum by (instance_type, region, parent_capacity_type) ({of_leaders})"

    def by_hour(series: Series, region_label: str) -> Iterator[tuple[Ran, float]]:
        name, here = (
            series.labels.get("instance_type", ""),
            series.labels.get(region_label) == config.aws.region,
        )
        return ((Ran(time // HOUR * HOUR, name, here), n) for time, n in series.samples if time in looks)

    looks: set[float] = set()  # the moments at which Lumina was up
    on_demand: dict[Ran, float] = defaultdict(float)  # instances, summed over the hour's looks
    spot: dict[Ran, float] = defaultdict(float)
    for series in _by_day(prometheus, instances, seconds, now):
        looks.update(time for time, _ in series.samples)
        if (paid_by := series.labels.get("cost_type")) != BY_RESERVATION:
            for key, number in by_hour(series, region):
                (spot if paid_by == SPOT else on_demand)[key] += number
    cover_series = list(_by_day(prometheus, covers, seconds, now))
    for series in cover_series:
        if series.labels.get("parent_capacity_type") == SPOT_CAPACITY:
            for key, number in by_hour(series, "region"):
                spot[key] += (moved := min(number, on_demand[key]))
                on_demand[key] -= moved
    in_hour = Counter(time // HOUR * HOUR for time in looks)

    def priced(key: Ran) -> Ran:
        each = prices.listed(key.instance_type) / in_hour[key.hour]
        return key._replace(on_demand=on_demand[key] * each, spot=spot[key] * each)

    notes = [_ESTIMATED] if cover_series else [_NO_COVER, _ESTIMATED]
    return tabulated(in_hour, map(priced, sorted({*on_demand, *spot})), "Prometheus", notes)


def _by_day(prometheus: PrometheusClient, promql: str, seconds: float, now: float) -> Iterator[Series]:
    """The last whole hours. A month of every instance is more than Prometheus will load for one query."""
    end = int(now // HOUR) * HOUR
    start = end - math.ceil(seconds / HOUR) * HOUR
    for first in range(start, end, DAY):
        last = min(first + DAY, end)
        yield from prometheus.query(f"({promql})[{last - first}s:{_LOOK_EVERY}s]", last - 1)
