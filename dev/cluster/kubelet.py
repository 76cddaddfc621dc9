"""A stand-in for the kubelet, kube-proxy, and the Deployment and Job controllers, in one namespace.

It does just enough for `helm install --wait`, `upgrade`, `test` and `uninstall` to run the chart's real
commands. Resource limits, scheduling and isolation play no part.
"""

import contextlib
import tempfile
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from dev.cluster.control_plane import ControlPlane
from dev.cluster.job_logs import JobLogs
from dev.cluster.pod import Json, Pod
from dev.cluster.proxy import Proxy
from veneer.times import format_timestamp

_GROUPS = {"deployments": "apis/apps/v1", "jobs": "apis/batch/v1", "pods": "api/v1", "services": "api/v1"}


class Kubelet:
    def __init__(
        self, plane: ControlPlane, namespace: str, proxied: bool = False, images: Mapping[str, Path] = {}
    ) -> None:
        self.pods: list[Pod] = []  # every one that was ever started, oldest first
        self._plane, self._namespace, self._proxied = plane, namespace, proxied
        self._images = images
        self._logs = JobLogs(plane, namespace)
        self._owned: dict[str, list[Pod]] = {}  # by the owner's uid
        self._balancers: dict[int, Proxy] = {}  # by port
        self._listening = contextlib.ExitStack()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        for pod in self.pods:
            pod.kill()
        self._listening.close()
        self._logs.close()

    def _run(self) -> None:
        while not self._stopping.wait(0.4):
            with contextlib.suppress(OSError):  # pods run on while the API server is away
                self._sync()

    def _sync(self) -> None:
        found = {plural: self._plane.items(self._path(plural)) for plural in _GROUPS}
        owners = {item["metadata"]["uid"] for items in found.values() for item in items}
        for uid in self._owned.keys() - owners:
            for pod in self._owned.pop(uid):
                pod.terminate()
        # Services go first, so that a pod is reachable by the time its Deployment says that it is ready.
        ready = [pod for pod in self.pods if pod.ready and not pod.stopping]
        for service in found["services"]:
            self._route(service, ready)
        for deployment in found["deployments"]:
            self._roll_out(deployment, ready)
        for job in found["jobs"]:
            if (code := self._run_once(job, job["spec"]["template"])) is not None:
                self._logs.publish(job, self._owned[job["metadata"]["uid"]][0].logs())
                self._report("jobs", job, _job_status(code))
        for item in (item for item in found["pods"] if "nodeName" not in item["spec"]):  # not a Job's
            if (code := self._run_once(item, item)) is not None:
                self._report("pods", item, {"phase": "Failed" if code else "Succeeded"})

    def _roll_out(self, deployment: Json, ready: list[Pod]) -> None:
        wanted, template = deployment["spec"]["replicas"], deployment["spec"]["template"]
        owned = self._owned.setdefault(deployment["metadata"]["uid"], [])
        live = [pod for pod in owned if not pod.stopping]
        current = [pod for pod in live if pod.template == template][:wanted]
        current += [self._start(deployment, template) for _ in range(wanted - len(current))]
        available = sum(pod in ready for pod in current)
        if available == wanted:
            for pod in set(live) - set(current):
                pod.terminate()
        done = "True" if available == wanted else "False"
        status = {
            "observedGeneration": deployment["metadata"]["generation"],
            "replicas": wanted,
            "updatedReplicas": wanted,
            "readyReplicas": available,
            "availableReplicas": available,
            "conditions": [
                {"type": "Available", "status": done},
                {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
            ],
        }
        self._report("deployments", deployment, status)

    def _run_once(self, owner: Json, template: Json) -> int | None:
        """The pod's exit code, from when it ends until that has been reported."""
        status = owner.get("status", {})
        if status.get("conditions") or status.get("phase", "Pending") != "Pending":
            return None
        owned = self._owned.setdefault(owner["metadata"]["uid"], [])
        return (owned[0] if owned else self._start(owner, template)).exit_code

    def _start(self, owner: Json, template: Json) -> Pod:
        folder = Path(tempfile.mkdtemp(prefix=f"{owner['metadata']['name']}-", dir=self._plane.folder))
        pod = Pod(self._plane, self._namespace, template, folder, self._proxied, self._images)
        self._owned[owner["metadata"]["uid"]].append(pod)
        self.pods.append(pod)
        return pod

    def _route(self, service: Json, ready: list[Pod]) -> None:
        """Only the API server calls a Service here, and only on a port named https."""
        spec = service["spec"]
        for port in (port for port in spec["ports"] if port["name"] == "https"):
            if port["port"] not in self._balancers:
                self._balancers[port["port"]] = self._listening.enter_context(Proxy([], port["port"]))
            selected = [pod for pod in ready if spec["selector"].items() <= pod.labels.items()]
            self._balancers[port["port"]].backends = [pod.ports[port["targetPort"]] for pod in selected]
            if spec["type"] != "ExternalName":
                local = {"spec": {"type": "ExternalName", "externalName": "localhost"}}
                self._plane.request("PATCH", self._path("services", service), local).raise_for_status()

    def _report(self, plural: str, item: Json, status: Json) -> None:
        known = item.get("status", {})
        counts = {key: value for key, value in status.items() if key != "conditions"}
        if any(known.get(key, 0) != value for key, value in counts.items()):
            self._plane.request("PATCH", self._path(plural, item) + "/status", {"status": status})

    def _path(self, plural: str, item: Json | None = None) -> str:
        name = f"/{item['metadata']['name']}" if item else ""
        return f"/{_GROUPS[plural]}/namespaces/{self._namespace}/{plural}{name}"


def _job_status(exit_code: int) -> Json:
    now = format_timestamp(time.time())
    kinds = ("FailureTarget", "Failed") if exit_code else ("SuccessCriteriaMet", "Complete")
    outcome = {"failed": 1} if exit_code else {"succeeded": 1, "completionTime": now}
    return {"startTime": now, "conditions": [{"type": kind, "status": "True"} for kind in kinds], **outcome}
