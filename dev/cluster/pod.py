"""One pod, run as local processes: its volumes are folders, and its ports are free ones on loopback."""

import base64
import contextlib
import http.client
import os
import re
import ssl
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dev.cluster.control_plane import ControlPlane
from dev.cluster.processes import Process, free_port
from dev.cluster.proxy import Proxy

Json = dict[str, Any]

_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
_RESTART_DELAY = 1

# A kubelet's probes don't check certificates either.
_ANY_CERTIFICATE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_ANY_CERTIFICATE.check_hostname = False
_ANY_CERTIFICATE.verify_mode = ssl.CERT_NONE


class Pod:
    """Starts at once. With `proxied`, it reaches the API server through `network`, which can be cut.

    A container runs this checkout, unless `images` names another source tree for its image.
    """

    def __init__(
        self,
        plane: ControlPlane,
        namespace: str,
        template: Json,
        folder: Path,
        proxied: bool,
        images: Mapping[str, Path] = {},
    ) -> None:
        self.namespace, self.template, self.folder = namespace, template, folder
        self.labels: dict[str, str] = template["metadata"].get("labels", {})
        self.spec: Json = template["spec"]
        declared = [port for container in self.spec["containers"] for port in container.get("ports", ())]
        self.ports = {port["name"]: free_port() for port in declared}
        self._local_ports = {str(port["containerPort"]): self.ports[port["name"]] for port in declared}
        self.processes: dict[str, Process] = {}  # by container
        self.network = Proxy([plane.port]) if proxied else None
        self.restarts = self.spec.get("restartPolicy", "Always") == "Always"
        self.ready = False
        self.exit_code: int | None = None  # once it has ended by itself
        self._plane, self._images = plane, images
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def process(self) -> Process:
        """That of the first container."""
        return self.processes[self.spec["containers"][0]["name"]]

    @property
    def stopping(self) -> bool:
        return self._stopping.is_set()

    @property
    def gone(self) -> bool:
        return not self._thread.is_alive()

    def terminate(self) -> None:
        """Send SIGTERM, and don't wait."""
        self._stopping.set()

    def kill(self) -> None:
        self.terminate()
        for process in list(self.processes.values()):
            process.stop(grace=0)
        self._thread.join()

    def logs(self) -> str:
        return "".join(log.read_text(errors="replace") for log in sorted(self.folder.glob("*.log")))

    def passes(self, probe: str) -> bool:
        """Whether every container that has this kind of probe passes it."""
        return all(self._answers(c[probe]["httpGet"]) for c in self.spec["containers"] if probe in c)

    def _run(self) -> None:
        with self.network or contextlib.nullcontext():
            try:
                while not self._prepare():
                    if self._stopping.wait(_RESTART_DELAY):
                        return
                self._supervise()
            finally:
                self.ready = False
                for process in self.processes.values():
                    process.stop(self.spec.get("terminationGracePeriodSeconds", 30))

    def _prepare(self) -> bool:
        """Credentials, volumes and init containers. False if they must be tried again."""
        try:
            self.kubeconfig = self._kubeconfig_for(self.spec["serviceAccountName"])
            for volume in self.spec.get("volumes", ()):
                self._fill(volume)
        except OSError:
            return False
        for container in self.spec.get("initContainers", ()):
            process = self._start(container)
            while process.running and not self._stopping.wait(0.05):
                pass
            if process.exit_code != 0:
                return False
        return True

    def _supervise(self) -> None:
        containers = self.spec["containers"]
        for container in containers:
            self._start(container)
        while not self._stopping.wait(_RESTART_DELAY if self.ready else 0.2):
            ended = [container for container in containers if not self.processes[container["name"]].running]
            self.ready = not ended and self.passes("readinessProbe")
            if ended and not self.restarts:
                self.exit_code = self.processes[ended[0]["name"]].exit_code
                return
            if ended and not self._stopping.wait(_RESTART_DELAY):
                for container in ended:
                    self.processes[container["name"]].stop()
                    self._start(container)

    def _fill(self, volume: Json) -> None:
        folder = self.folder / volume["name"]
        folder.mkdir(parents=True, exist_ok=True)
        if "configMap" in volume:
            for key, text in self._data("configmaps", volume["configMap"]["name"]).items():
                (folder / key).write_text(self._with_local_paths(text))
        elif "secret" in volume:
            for key, text in self._data("secrets", volume["secret"]["secretName"]).items():
                (folder / key).write_bytes(base64.b64decode(text))

    def _data(self, plural: str, name: str) -> dict[str, str]:
        return dict(self._stored(plural, name).get("data", {}))

    def _stored(self, plural: str, name: str) -> Json:
        response = self._plane.request("GET", f"/api/v1/namespaces/{self.namespace}/{plural}/{name}")
        response.raise_for_status()
        return dict(response.json())

    def _start(self, container: Json) -> Process:
        env = {name: "" for name in os.environ if name.startswith("VENEER_")}  # they would beat the config
        env |= {item["name"]: self._with_local_paths(item["value"]) for item in container.get("env", ())}
        env["KUBECONFIG"] = self._credentials(container)
        if container["image"] in self._images:
            env["PYTHONPATH"] = str(self._images[container["image"]])
        command, *args = container["command"] + container.get("args", [])
        argv = [str(Path(sys.executable).with_name(command))]
        argv += [self._with_local_port(self._with_local_paths(arg)) for arg in args]
        self.processes[container["name"]] = Process(container["name"], argv, self.folder, env)
        return self.processes[container["name"]]

    def _credentials(self, container: Json) -> str:
        """Those of the token that it mounts: the pod's own, or the one that a Secret asks for."""
        mounted = [m["name"] for m in container.get("volumeMounts", ()) if m["mountPath"] == _TOKEN_PATH]
        for volume in self.spec.get("volumes", ()):
            if volume["name"] in mounted and "secret" in volume:
                notes = self._stored("secrets", volume["secret"]["secretName"])["metadata"]["annotations"]
                return str(self._kubeconfig_for(notes["kubernetes.io/service-account.name"]))
        has_token = mounted or self.spec.get("automountServiceAccountToken", True)
        return str(self.kubeconfig) if has_token else os.devnull

    def _kubeconfig_for(self, account: str) -> Path:
        return self._plane.kubeconfig_for(
            self.namespace, account, self.network.port if self.network else None
        )

    def _with_local_paths(self, text: str) -> str:
        containers = self.spec.get("initContainers", []) + self.spec["containers"]
        local = {
            m["mountPath"]: self.folder / m["name"] for c in containers for m in c.get("volumeMounts", ())
        }
        paths = "|".join(map(re.escape, sorted(local, key=len, reverse=True)))
        return (
            re.sub(rf"(?<![\w/.-])({paths})(?![\w.-])", lambda m: str(local[m[1]]), text) if local else text
        )

    def _with_local_port(self, arg: str) -> str:
        if match := re.fullmatch(r"(--[\w-]*bind[\w-]*)=.*:(\d+)", arg):
            return f"{match[1]}=127.0.0.1:{self._local_ports[match[2]]}"
        return arg

    def _answers(self, probe: Json) -> bool:
        address = f"127.0.0.1:{self.ports[probe['port']]}"
        if probe.get("scheme") == "HTTPS":
            connection: http.client.HTTPConnection
            connection = http.client.HTTPSConnection(address, timeout=10, context=_ANY_CERTIFICATE)
        else:
            connection = http.client.HTTPConnection(address, timeout=10)
        with contextlib.closing(connection), contextlib.suppress(OSError, http.client.HTTPException):
            connection.request("GET", probe["path"])
            return connection.getresponse().status == 200
        return False
