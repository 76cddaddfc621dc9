"""One pass: observe, plan, apply the difference, report. And the loop that repeats it."""

import math
import threading
import time
from collections.abc import Callable
from functools import lru_cache

from veneer import sources
from veneer.clients.kubernetes import Cluster
from veneer.config import Config
from veneer.karpenter.catalog import Catalog
from veneer.policy.engine import Policy
from veneer.reconciler import verdicts
from veneer.reconciler.apply import Applier
from veneer.reconciler.events import EventSender
from veneer.reconciler.gauges import Instruments
from veneer.reconciler.metrics import Metrics
from veneer.reconciler.observer import Clock, Observer
from veneer.reconciler.recorder import Recorder
from veneer.reconciler.report import Reporter, stale_data, write_problems
from veneer.savings.planner import Observed, Plan, plan
from veneer.savings.steering.memory import Memory
from veneer.savings.steering.problems import Problem
from veneer.savings.steering.writes import all_writes

# A long run of writes stops to plan again: soon if a node has launched, and now and then in any case.
_URGENT_SLICE, _SLICE = 0.25, 5.0
_BETWEEN_PASSES = 0.02  # lets a burst of changes share one pass
_STUCK_AFTER = 60.0  # beyond the interval


class Reconciler:
    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        cluster: Cluster,
        leading: Callable[[], bool],
        clock: Clock = time.time,
    ) -> None:
        self.metrics = Metrics(config)
        source = sources.connect(config, self.metrics.record_query) if config.reads_commitments else None
        config = source.config if source else config
        self.observer = Observer(cluster, source, config, clock)
        self.events = EventSender(cluster, leading, clock)
        instruments = Instruments(self.metrics.registry)
        self.recorder = Recorder(config.replacements, catalog, cluster, self.events, instruments, leading)
        self._clock = clock
        self._valid_until = math.inf
        self._config = config
        self._catalog = catalog
        self._leading = leading
        self._applier = Applier(
            cluster, self.observer.overlays, self.observer.pools, self.observer.claims, clock
        )
        self._reporter = Reporter(config, self.events)
        self._audit = lru_cache(maxsize=4096)(Policy(config, catalog).audit)
        self._memory = Memory()
        self._heartbeat = time.monotonic()

    @property
    def errors(self) -> list[str]:
        """What keeps the last pass from counting as a success."""
        return [*self.observer.errors, *(p.message for p in write_problems(self._applier.failures.values()))]

    def is_stuck(self, now: float) -> bool:
        return now - self._heartbeat > self._config.reconcile_interval + _STUCK_AFTER

    def run(self, stop: threading.Event) -> None:
        while not stop.is_set():
            unfinished = self.reconcile(stop)
            self._heartbeat = time.monotonic()
            if not unfinished and not stop.wait(_BETWEEN_PASSES):
                retries = [failure.retry_at - self._clock() for failure in self._applier.failures.values()]
                soonest = max(0.25, min(retries)) if retries else float("inf")
                due = max(0, self._valid_until - self._clock())
                self.observer.changed.wait(min(soonest, due, self._config.reconcile_interval))

    def reconcile(self, stop: threading.Event) -> bool:
        """Returns whether writes remain. A standby plans too, to keep its timers warm."""
        started = time.monotonic()
        observed = self.observer.observe()
        self.recorder.see(observed)
        planned = plan(self._config, self._catalog, observed, self._memory)
        self._memory, self._valid_until = planned.memory, planned.valid_until
        self.metrics.leader.set(leading := self._leading())
        self.metrics.saved.advance(observed, self._catalog, self._config.aws.region, leading)
        if not leading:
            # Only what is stored says what the leader decided.
            self._memory = self._memory._replace(wanted=frozenset())
            self._applier.failures.clear()  # they are the next leader's to retry
            self._show(observed, planned)
            return False

        self.observer.ask_about(planned.moves.unseen)
        writes = all_writes(planned, observed, self._config, self._applier.refused)
        writing_since = time.monotonic()

        def may_continue() -> bool:
            allowed = _URGENT_SLICE if self.observer.urgent.is_set() else _SLICE
            return self._leading() and not stop.is_set() and time.monotonic() - writing_since < allowed

        applied = self._applier.apply(writes, may_continue)
        self._reporter.changes(applied.done, planned.decisions)
        self.metrics.record_writes(applied)
        self.metrics.record_decisions(planned.decisions)
        if not applied.unfinished:
            observed = observed._replace(overlays=self.observer.overlays.snapshot())
            self._reporter.problems(self._problems(observed, planned) + self._show(observed, planned))
        self.metrics.record_pass(time.monotonic() - started, succeeded=not self.errors)
        return applied.unfinished

    def _problems(self, observed: Observed, planned: Plan) -> list[Problem]:
        uids = {
            name: overlay.status.uid for name, overlay in observed.overlays.items() if overlay.owner is None
        }
        usage = observed.usage
        stale = usage and not usage.error and usage.doubts(observed.now)
        return [
            *([stale_data(usage.source)] if usage and stale else []),
            *(Problem(None, "PartlySeen", note) for note in (usage.notes if usage else ())),
            *planned.problems,
            *write_problems(self._applier.failures.values()),
            *self._reporter.decision_problems(planned.decisions, uids),
            *(Problem(None, "Unavailable", error) for error in self.observer.errors),
        ]

    def _show(self, observed: Observed, planned: Plan) -> list[Problem]:
        """Update the gauges, and return the problems that Karpenter's verdicts show."""
        overlays = observed.overlays.values()
        rejected, unevaluated = verdicts.rejected(overlays), verdicts.unevaluated(overlays, observed.now)
        self.metrics.rejected.set(len(rejected))
        self.metrics.unevaluated.set(len(unevaluated))
        self.metrics.show_overlays(overlays)
        self.metrics.show_violations(
            {
                (pool.name, rule): types
                for pool in observed.pools
                if not pool.managed
                for rule, types in self._audit(pool).items()
            }
        )
        if observed.usage and planned.adjusted:
            self.metrics.usage.show(observed.usage, planned.adjusted, self._config.aws.region, observed.now)
        self.metrics.steering.show(planned, observed, self.observer.requested, self._config)
        return verdicts.problems(rejected, unevaluated)
