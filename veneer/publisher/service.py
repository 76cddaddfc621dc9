"""The publisher as a process: its loop, endpoints and metrics."""

import logging
import signal
import sys
import time
from collections import defaultdict

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest

from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.publisher.publishing import Publisher, problems
from veneer.reconciler.endpoints import Route, probe, serve
from veneer.reconciler.gauges import Instruments
from veneer.sources.aws.pace import Pace

log = logging.getLogger(__name__)

_STUCK_AFTER = 1800  # a first pass over a large organization takes minutes
_PROBLEMS_LOGGED = 10  # a closed region fails in every account


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        make = Instruments(self.registry)
        self.time = make.gauge("publisher_reading_timestamp_seconds", "The time of the last reading written.")
        self.problems = make.gauge("publisher_reading_problems", "What the last reading could not read.")
        self.seconds = make.gauge("publisher_pass_seconds", "How long the last pass took.")
        self._calls = make.counter("publisher_listings_total", "Lists asked of AWS.", "action", "result")

    def record_listing(self, action: str, _seconds: float, rows: int | None) -> None:
        self._calls.labels(action, "error" if rows is None else "success").inc()


class Service:
    def __init__(self, config: Config, url: str) -> None:
        self._config, self._metrics = config, Metrics()
        self._publisher = Publisher(config, url, self._metrics.record_listing)
        self._pass_began = time.monotonic()
        self._logged: set[str] = set()

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C. A write is all or nothing, so it may end at any moment."""
        self._serve()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit(0))
        period = Pace(self._config).of_publishing
        log.info("started")
        while True:
            self._pass_began = time.monotonic()
            self._pass()
            time.sleep(max(0, self._pass_began + period - time.monotonic()))

    def _pass(self) -> None:
        try:
            summary = self._publisher.publish()
        except UnavailableError as error:
            log.error("nothing was published", extra={"error": str(error)})
            return
        seconds, found = time.monotonic() - self._pass_began, problems(summary)
        self._metrics.time.set(summary.time)
        self._metrics.problems.set(len(found))
        self._metrics.seconds.set(seconds)
        warnings = [*found, *summary.notes, *(c.detail for c in summary.checks if c.status == "warning")]
        for warning in [each for each in dict.fromkeys(warnings) if each not in self._logged][
            :_PROBLEMS_LOGGED
        ]:
            log.warning(warning)
        self._logged = set(warnings)
        log.debug("published", extra={"seconds": round(seconds, 1), "problems": len(found)})

    def _serve(self) -> None:
        routes: dict[str, dict[str, Route]] = defaultdict(dict)
        registry = self._metrics.registry
        routes[self._config.metrics_bind_address]["/metrics"] = lambda: (200, generate_latest(registry))
        routes[self._config.health_probe_bind_address]["/healthz"] = probe(
            lambda: time.monotonic() - self._pass_began < _STUCK_AFTER, "a pass is stuck"
        )
        for address, paths in routes.items():
            serve(address, paths)
