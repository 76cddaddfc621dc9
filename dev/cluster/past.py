"""A real Prometheus that has a past."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def prometheus_with(folder: Path, samples: Iterable[tuple[str, float, int]]) -> Iterator[Prometheus]:
    """Each sample is a series, a value and a time, oldest first. An empty Prometheus takes any age."""
    (folder / "metrics").write_text("".join(f"{name} {value} {time}000\n" for name, value, time in samples))
    with HTTPServer(("127.0.0.1", 0), partial(_Files, directory=str(folder))) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with Prometheus(folder, [server.server_port], interval="5s") as prometheus:
            wait_until(lambda: prometheus.query("max_over_time(up[1h]) == 1"), "the scrape")
            yield prometheus
