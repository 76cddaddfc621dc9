"""Kubernetes Events, sent in the background so that they never hold up a write."""

import hashlib
import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from veneer.clients.kubernetes import EVENTS, ApiError, Cluster
from veneer.clients.lease import WRITE_TIMEOUT
from veneer.errors import UnavailableError
from veneer.karpenter import nodepool, overlay
from veneer.karpenter.fields import Json
from veneer.savings.steering.problems import Subject
from veneer.text import clip
from veneer.times import format_timestamp

log = logging.getLogger(__name__)

_NAMESPACE = "default"  # where Events about cluster-scoped objects live
_PAUSE = 0.05  # between Events, so that thousands of changes don't double the API server's load
_BACKLOG = 20_000
_API_VERSIONS = {
    "NodePool": nodepool.API_VERSION,
    "NodeOverlay": overlay.API_VERSION,
    "NodeClaim": nodepool.API_VERSION,
}


class EventSender:
    def __init__(
        self, cluster: Cluster, may_write: Callable[[], bool], clock: Callable[[], float] = time.time
    ) -> None:
        self._clock = clock
        self._cluster = cluster
        self._may_write = may_write
        self._queue: deque[tuple[Subject, str, str, float, bool]] = deque(maxlen=_BACKLOG)

    def change(self, subject: Subject, reason: str, message: str) -> None:
        self._queue.append((subject, reason, message, self._clock(), False))

    def problem(self, subject: Subject, reason: str, message: str) -> None:
        self._queue.appendleft((subject, reason, message, self._clock(), True))

    def run(self, stop: threading.Event) -> None:
        while not stop.wait(_PAUSE):
            if not self._send_next():
                stop.wait(0.25)

    def flush(self) -> None:
        while self._send_next():
            pass

    def _send_next(self) -> bool:
        if not self._queue or not self._may_write():
            return False
        entry = self._queue.popleft()
        try:
            self._cluster.call(
                "POST", EVENTS.within(_NAMESPACE).path(), _event(*entry), timeout=WRITE_TIMEOUT
            )
        except ApiError as error:
            if error.status != 409:
                log.warning("can't record an Event", extra={"error": str(error)})
        except UnavailableError:
            self._queue.appendleft(entry)
            return False
        return True


def _event(subject: Subject, reason: str, message: str, when: float, problem: bool) -> Json:
    # A problem's Event is named by its content, so that a restart can't repeat it.
    digest = hashlib.sha256(repr((subject, reason, message, problem or when)).encode()).hexdigest()[:16]
    return {
        "metadata": {"name": f"{subject.name[:200].rstrip('.-')}.{digest}"},
        "involvedObject": {"apiVersion": _API_VERSIONS[subject.kind], **subject._asdict()},
        "type": "Warning" if problem else "Normal",
        "reason": reason,
        "message": clip(message, 1000),
        "source": {"component": "veneer"},
        "firstTimestamp": format_timestamp(when),
        "lastTimestamp": format_timestamp(when),
        "count": 1,
    }
