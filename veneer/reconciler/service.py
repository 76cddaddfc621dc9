"""The reconciler as a process: its threads, endpoints, Lease and signals."""

import gc
import logging
import signal
import threading
import time
from collections import defaultdict
from contextlib import suppress

from prometheus_client import generate_latest

from veneer.clients.kubernetes import ApiError, Cluster
from veneer.clients.lease import RETRY_PERIOD, WRITE_TIMEOUT, Elector
from veneer.config import Config
from veneer.errors import UnavailableError
from veneer.karpenter.catalog import Catalog
from veneer.reconciler.endpoints import Route, probe, serve
from veneer.reconciler.loop import Reconciler
from veneer.reconciler.observer import Task

log = logging.getLogger(__name__)

_STARTUP_PATIENCE = 15


def collect_garbage_less_often() -> None:
    """In a large cluster, Python's default would scan every object that we hold in nearly every pass."""
    gc.set_threshold(10_000)


class Service:
    def __init__(self, config: Config, catalog: Catalog, cluster: Cluster, elector: Elector | None) -> None:
        self._config = config
        self._elector = elector
        self._stop = threading.Event()
        self._crashed = False
        self._reconciler = Reconciler(config, catalog, cluster, lambda: elector is None or elector.leading)

    def run(self) -> None:
        """Until SIGTERM or Ctrl-C."""
        reconciler = self._reconciler
        collect_garbage_less_often()
        self._serve()
        for number in (signal.SIGTERM, signal.SIGINT):
            # Not in the handler itself, which may have interrupted a holder of the events' locks.
            signal.signal(number, lambda *_: threading.Thread(target=self._shut_down).start())
        self._list_patiently()
        log.info("started")
        for task in reconciler.observer.tasks:
            self._start(task)
        writers = [
            self._start(reconciler.events.run),
            self._start(reconciler.recorder.run),
            *self._campaign(),
        ]
        try:
            reconciler.run(self._stop)
        finally:
            self._resign(writers)
        if self._crashed:
            raise UnavailableError("A background task failed. The log above says why.")

    def run_once(self) -> None:
        """One complete pass. Raises if any part of it failed."""
        reconciler = self._reconciler
        reconciler.observer.list_cluster()
        reconciler.observer.read_source()
        if self._elector and not self._elector.attempt():
            raise UnavailableError("Another reconciler holds the Lease. Stop it first.")
        writers = self._campaign()
        try:
            if self._elector:  # the leader before us may have written since the first list
                reconciler.observer.list_overlays()
            while reconciler.reconcile(self._stop):
                pass
            reconciler.events.flush()
        finally:
            self._resign(writers)
        if errors := reconciler.errors:
            raise UnavailableError(errors[0])

    def _list_patiently(self) -> None:
        """An API server that is only restarting is no reason to crash."""
        give_up = time.monotonic() + _STARTUP_PATIENCE
        while not self._stop.is_set():
            try:
                self._reconciler.observer.list_cluster()
                return
            except UnavailableError as error:
                if time.monotonic() > give_up or (isinstance(error, ApiError) and error.status < 429):
                    raise
                self._stop.wait(1)

    def _serve(self) -> None:
        reconciler = self._reconciler
        routes: dict[str, dict[str, Route]] = defaultdict(dict)
        routes[self._config.metrics_bind_address]["/metrics"] = lambda: (
            200,
            generate_latest(reconciler.metrics.registry),
        )
        routes[self._config.health_probe_bind_address] |= {
            "/healthz": probe(lambda: not reconciler.is_stuck(time.monotonic()), "the loop is stuck"),
            "/readyz": probe(lambda: reconciler.observer.ready, "the first list has not arrived"),
        }
        for address, paths in routes.items():
            serve(address, paths)

    def _campaign(self) -> list[threading.Thread]:
        elector, wake = self._elector, self._reconciler.observer.changed.set
        return [self._start(lambda stop: elector.run(stop, wake))] if elector else []

    def _resign(self, writers: list[threading.Thread]) -> None:
        self._stop.set()
        for thread in writers:
            thread.join(2 * WRITE_TIMEOUT + RETRY_PERIOD)
        if self._elector:
            with suppress(UnavailableError):  # then it runs out by itself
                self._elector.release()

    def _start(self, task: Task) -> threading.Thread:
        def supervised() -> None:
            try:
                task(self._stop)
            except Exception:
                # Going on would mean planning from a picture that no longer changes.
                log.exception("a background task failed")
                self._crashed = True
                self._shut_down()

        thread = threading.Thread(target=supervised, daemon=True)
        thread.start()
        return thread

    def _shut_down(self) -> None:
        self._stop.set()
        self._reconciler.observer.changed.set()
