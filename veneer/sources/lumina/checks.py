"""Does Prometheus answer, and does Lumina report on this cluster?"""

import time
from collections.abc import Callable, Iterator

from veneer.clients.prometheus import PrometheusClient
from veneer.config import Config
from veneer.diagnosis import Result
from veneer.errors import VeneerError
from veneer.savings.commitments.usage import Kind, Usage
from veneer.savings.steering.discount.thresholds import settings_for
from veneer.sources.lumina.series import FRESHNESS
from veneer.text import count, some


def check(config: Config, read: Callable[[], Usage]) -> Iterator[Result]:
    label = config.prometheus.labels.account_id
    try:
        prometheus = PrometheusClient(config)
        reported = prometheus.query(f"group by ({label}) ({FRESHNESS}{prometheus.selector()})")
    except VeneerError as error:
        yield Result("prometheus", "failed", str(error))
        return
    yield Result("prometheus", "ok", f"{prometheus.url} answers.")
    problem = _account_problem(sorted(series.labels.get(label, "") for series in reported), config)
    if problem:
        yield Result("lumina", "failed", problem)
        return
    yield _check_series(usage := read(), config)
    yield from (Result("lumina", "warning", note) for note in usage.notes)


def _account_problem(accounts: list[str], config: Config) -> str:
    if not accounts:
        return f"Prometheus has no {FRESHNESS}. Check that it scrapes Lumina, and check prometheus.selector."
    if not any(accounts):
        label = config.prometheus.labels.account_id
        return f"Lumina's series have no label {label}. Set prometheus.labels.accountId to their name for it."
    if config.aws.account_id not in accounts:
        return f"Lumina covers {some(accounts)}, not {config.aws.account_id}. Check aws.accountId."
    return ""


def _check_series(usage: Usage, config: Config) -> Result:
    for kind in reversed(Kind):
        if settings_for(kind, config.overlays).enabled and (doubt := usage.doubt(kind, time.time())):
            return Result("lumina", "failed", f"{doubt.rstrip('.')}. Check aws.region, and Lumina's own log.")
    for doubt in usage.suspect.values():
        return Result("lumina", "failed", f"{doubt}.")
    found = f"Fresh data for {config.aws.account_id} in {config.aws.region}"
    if usage.targets and not usage.instances:
        caveat = "but no instance series, so spare capacity is known only roughly. Turn them on in Lumina."
        return Result("lumina", "warning", f"{found}, {caveat}")
    return Result("lumina", "ok", f"{found}, with {count(len(usage.targets), 'commitment')}.")
