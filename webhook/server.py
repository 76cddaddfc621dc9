"""gunicorn, set up for the API server's traffic."""

import gc
import logging
import math
import os
import socket
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from certs.reloader import Reloader
from veneer.errors import UnavailableError
from veneer.times import format_timestamp
from webhook.metrics import Metrics
from webhook.waiting import IDLE_SECONDS, UNFINISHED_SECONDS
from webhook.worker import Worker

_BACKLOG = 2048
_SHARED_MEMORY = Path("/dev/shm")


def listen(host: str, port: int, flag: str) -> socket.socket:
    """Bind here, because gunicorn would retry a busy port for five seconds and log each attempt."""
    both = not host and socket.has_dualstack_ipv6()
    family = socket.AF_INET6 if both or ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=_BACKLOG, dualstack_ipv6=both)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise UnavailableError(f"Can't listen on {host}:{port}: {cause}. Change {flag}.") from None


class _Logger(Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        """Send gunicorn's warnings to the root logger, which writes JSON."""
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.setLevel(logging.WARNING)
        self.error_log.propagate = True


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(
        self, tls: Reloader, drain: float, secure: socket.socket, plain: socket.socket | None = None
    ) -> None:
        self.tls = tls
        self.metrics = Metrics(lambda: tls.current().expiry)
        self.drain = drain
        self.draining = threading.Event()
        self._binds = [f"fd://{listener.detach()}" for listener in (secure, plain) if listener]
        self._apps: dict[str, WSGIApplication] = {}
        self.in_worker: Callable[[], None] = lambda: None  # runs once the worker has forked
        super().__init__()

    def why_unready(self) -> str | None:
        if self.draining.is_set():
            return "Shutting down."
        if (expiry := self.tls.current().expiry) < time.time():
            return f"The serving certificate expired at {format_timestamp(expiry)}. Renew it."
        return None

    def serve(self, **apps: WSGIApplication) -> None:
        """Run until stopped, with an app for each URL scheme."""
        self._apps = apps
        # The collector then leaves these objects alone, so the worker keeps sharing their pages.
        gc.collect()
        gc.freeze()
        self.run()

    def load(self) -> WSGIApplication:
        self.in_worker()

        def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            return self._apps[environ["wsgi.url_scheme"]](environ, start_response)

        return dispatch

    def load_config(self) -> None:
        settings = {
            "bind": self._binds,
            "backlog": _BACKLOG,
            "worker_class": Worker,
            "workers": 1,  # metrics live in its memory; scale by replicas
            "threads": 1,  # for large requests, which take turns so as to bound memory
            "keepalive": IDLE_SECONDS,
            "graceful_timeout": math.ceil(self.drain) + UNFINISHED_SECONDS,
            "logger_class": _Logger,
            "forwarded_allow_ips": "",
            # The root file system may be read-only.
            "worker_tmp_dir": str(_SHARED_MEMORY) if os.access(_SHARED_MEMORY, os.W_OK) else None,
            "control_socket_disable": True,
        }
        for name, value in settings.items():
            self.cfg.set(name, value)
