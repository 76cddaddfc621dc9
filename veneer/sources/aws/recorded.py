"""How full a reconciler took the Savings Plans to be on a past day, from the metrics that it exported."""

import math
from contextlib import suppress
from datetime import UTC, date, datetime, time

from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.savings.accounting.idle import KIND_NAMES
from veneer.savings.commitments.usage import Kind, Usage
from veneer.sources.aws.daily import DAY
from veneer.sources.aws.use_log import HOURS_NEEDED

_UNUSED = "veneer_commitment_unused_dollars_per_hour"
_SAMPLES_AN_HOUR = 12


def recorded_use(config: Config, usage: Usage, day: date) -> dict[Kind, float]:
    """In percent of what is committed now. Empty without Prometheus, or if it has too little of that day."""
    if not config.has_prometheus:
        return {}
    from veneer.clients.prometheus import PrometheusClient  # slow to import

    prometheus, end = PrometheusClient(config), datetime.combine(day, time(), UTC).timestamp() + DAY
    # Each replica and each cluster exports the whole organization's figure, so one of them is taken.
    unused = f"sum by (kind) (max by (kind, scope) ({_UNUSED}{prometheus.selector()}))"
    found = {}
    with suppress(UnavailableError):
        for series in prometheus.query(f"({unused})[1d:{3600 // _SAMPLES_AN_HOUR}s]", end):
            dollars = [value for _, value in series.samples if math.isfinite(value)]
            if len(dollars) >= HOURS_NEEDED * _SAMPLES_AN_HOUR:
                found[series.labels.get("kind")] = sum(dollars) / len(dollars)
    return {
        kind: 100 - 100 * found[KIND_NAMES[kind]] / committed
        for kind in (Kind.EC2_INSTANCE, Kind.COMPUTE)
        if KIND_NAMES[kind] in found
        if (committed := sum(h.committed or 0 for h in usage.holdings if h.scope.target.kind is kind))
    }
