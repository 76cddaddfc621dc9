"""Watches in the background, and the part of the record that comes from them."""

import contextlib
import threading
from collections.abc import Callable
from typing import Self

import requests

from dev.cluster.control_plane import NODECLAIMS, NODEOVERLAYS, NODEPOOLS, ControlPlane
from dev.karpenter_bench.record import Record
from veneer.karpenter.fields import Json

PODS = "/api/v1/namespaces/default/pods"
PROTECTED = "bench/protected"  # a label of the pods that nothing but an interruption may evict
_TRUE_HASH = "veneer.io/true-hash"  # Veneer keeps it on a NodeClaim that it has marked to move
Handler = Callable[[Json, bool], None]  # an object, and whether it is gone


class Watches:
    """One watch for each path, whatever the number of its handlers. Handlers may see a state twice."""

    def __init__(self, plane: ControlPlane, handlers: list[tuple[str, Handler]]) -> None:
        self._plane, self._handlers = plane, handlers
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._follow, args=(path,), name=path, daemon=True)
            for path in dict(handlers)
        ]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()

    @property
    def broken(self) -> list[str]:
        return [thread.name for thread in self._threads if not thread.is_alive()]

    def _follow(self, path: str) -> None:
        handlers = [handler for watched, handler in self._handlers if watched == path]
        while not self._stopped.wait(0.2):
            with contextlib.suppress(requests.RequestException):
                for change, item in self._plane.watch(path):
                    if change == "ERROR" or self._stopped.is_set():
                        break
                    for handler in handlers:
                        handler(item, change == "DELETED")


def condition(item: Json, kind: str) -> Json | None:
    """That condition, if it is true."""
    conditions = item.get("status", {}).get("conditions", [])
    return next((each for each in conditions if each["type"] == kind and each["status"] == "True"), None)


class Witness:
    """Records disruptions, evictions, where pods run, and what Veneer writes."""

    def __init__(self, record: Record, cluster: str) -> None:
        self.placed: dict[str, str] = {}  # the node of each pod that has one. A node has its instance's id.
        self._record, self._cluster = record, cluster
        self._last: dict[tuple[str, str], Json] = {}
        self._pending: set[str] = set()
        self.handlers: list[tuple[str, Handler]] = [
            (NODECLAIMS, self._claim),
            (PODS, self._pod),
            (NODEOVERLAYS, self._overlay),
            (NODEPOOLS, self._pool),
        ]

    def _claim(self, claim: Json, _gone: bool) -> None:
        metadata = claim["metadata"]
        instance = claim.get("status", {}).get("providerID", "").rpartition("/")[2]
        if not instance or ("disrupted", metadata["name"]) in self._last:
            return
        marked = _TRUE_HASH in metadata.get("annotations", {})
        if marked or ("marked", metadata["name"]) in self._last:
            self._note("marked", claim, id=instance, marked=marked)
        # The condition alone isn't enough: Karpenter takes it back when a replacement fails.
        if "deletionTimestamp" in metadata:
            reason = (condition(claim, "DisruptionReason") or {}).get("reason", "Deleted")
            pool = metadata["labels"]["karpenter.sh/nodepool"]
            self._note("disrupted", claim, id=instance, pool=pool, reason=reason)

    def _pod(self, pod: Json, gone: bool) -> None:
        name, node = pod["metadata"]["name"], pod["spec"].get("nodeName", "")
        if condition(pod, "DisruptionTarget"):
            self._note("evicted", pod, id=node, protected=PROTECTED in pod["metadata"].get("labels", {}))
        if node and (gone or "deletionTimestamp" in pod["metadata"]):
            self.placed.pop(name, None)
            self._note("left", pod, id=node)
        elif node:
            self.placed[name] = node
            self._note("placed", pod, id=node)
        before = len(self._pending)
        if gone or node:
            self._pending.discard(name)
        else:
            self._pending.add(name)
        if len(self._pending) != before:
            self._record.add("pending", cluster=self._cluster, pods=len(self._pending))

    def _overlay(self, overlay: Json, gone: bool) -> None:
        self._note("overlay", overlay, gone=gone, spec=overlay["spec"])

    def _pool(self, pool: Json, gone: bool) -> None:
        spec = pool["spec"]
        policy = spec.get("disruption", {}).get("consolidationPolicy")
        self._note("pool", pool, gone=gone, limit=spec.get("limits", {}).get("cpu"), policy=policy)

    def _note(self, event: str, item: Json, **details: object) -> None:
        """Only when it differs from the last such note about this object."""
        name = item["metadata"]["name"]
        if self._last.get((event, name)) != details:
            self._last[event, name] = details
            self._record.add(event, cluster=self._cluster, name=name, **details)
