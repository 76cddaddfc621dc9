"""A stand-in for every node's kubelet. Nothing runs: nodes and pods only say that they are ready."""

import contextlib
import threading
import time

import requests

from dev.aws.fleets import Fate, Fleets, Instance
from dev.cluster.control_plane import NODECLAIMS, ControlPlane
from dev.karpenter_bench.watching import PODS, Handler
from veneer.karpenter.fields import Json

NODES = "/api/v1/nodes"
BOOT_SECONDS = 15
_ATTEMPTS = 3


class Kubelets:
    def __init__(self, plane: ControlPlane, fleets: Fleets) -> None:
        self.absent: set[str] = set()  # the pools whose nodes never join
        fleets.listeners.append(self._instance)
        self._plane = plane
        self._booting: dict[str, threading.Timer] = {}
        self.handlers: list[tuple[str, Handler]] = [(NODECLAIMS, self._claim), (PODS, self._pod)]

    def _instance(self, fate: Fate, instance: Instance) -> None:
        if fate == "reclaimed":
            silent = {"status": {"conditions": [_true("Ready") | {"status": "Unknown"}]}}
            with contextlib.suppress(requests.ConnectionError):  # the run has ended
                self._plane.request("PATCH", f"{NODES}/{instance.id}/status", silent)

    def _claim(self, claim: Json, gone: bool) -> None:
        name = claim["metadata"]["name"]
        if claim["metadata"]["labels"]["karpenter.sh/nodepool"] in self.absent:
            return
        if gone or "deletionTimestamp" in claim["metadata"]:
            if name in self._booting:
                self._booting[name].cancel()
        elif claim.get("status", {}).get("providerID") and name not in self._booting:
            timer = self._booting[name] = threading.Timer(BOOT_SECONDS, self._boot, [name])
            timer.daemon = True
            timer.start()

    def _boot(self, claim_name: str) -> None:
        """Like a kubelet, it tries again: the API server may close an idle connection just as it is used."""
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(requests.ConnectionError):  # or the run ended while it booted
                self._register(claim_name)
                return
            time.sleep(1)

    def _register(self, claim_name: str) -> None:
        claim = self._plane.request("GET", f"{NODECLAIMS}/{claim_name}").json()
        status = claim["status"]
        name = status["providerID"].rpartition("/")[2]
        labels = claim["metadata"]["labels"] | {"kubernetes.io/hostname": name}
        unregistered = {"key": "karpenter.sh/unregistered", "effect": "NoExecute"}
        node = {
            "metadata": {"name": name, "labels": labels},
            "spec": {"providerID": status["providerID"], "taints": [unregistered]},
            "status": {
                "capacity": status["capacity"],
                "allocatable": status["allocatable"],
                "conditions": [_true("Ready")],
            },
        }
        self._plane.request("POST", NODES, node).raise_for_status()

    def _pod(self, pod: Json, gone: bool) -> None:
        path = f"{PODS}/{pod['metadata']['name']}"
        if gone or not pod["spec"].get("nodeName"):
            return
        if "deletionTimestamp" in pod["metadata"]:
            self._plane.request("DELETE", path, {"gracePeriodSeconds": 0})
        elif pod["status"]["phase"] == "Pending":
            conditions = [*pod["status"].get("conditions", []), _true("Ready")]
            self._plane.request(
                "PATCH", f"{path}/status", {"status": {"phase": "Running", "conditions": conditions}}
            )


def _true(kind: str) -> Json:
    return {"type": kind, "status": "True", "lastTransitionTime": time.strftime("%FT%TZ", time.gmtime())}
