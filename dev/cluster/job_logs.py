"""Lets Helm print the log of a Job that has ended.

Helm lists the Job's pods and asks the API server for their logs. The API server asks the kubelet of their
node. So this makes the Pod and the Node, and answers as that kubelet.
"""

import contextlib
import ssl
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from certs.folder import CERTIFICATE, KEY, write_pair
from certs.issuing import self_issued
from dev.cluster.control_plane import ControlPlane
from dev.cluster.pod import Json

_NODES, _NODE = "/api/v1/nodes", "localhost"


class JobLogs:
    def __init__(self, plane: ControlPlane, namespace: str) -> None:
        self._plane, self._pods = plane, f"/api/v1/namespaces/{namespace}/pods"
        self._logs: dict[str, str] = {}  # by the pod's name
        self._running = contextlib.ExitStack()

    def publish(self, job: Json, log: str) -> None:
        if not self._logs:
            self._start_node()
        name, template = job["metadata"]["name"], job["spec"]["template"]
        self._logs[name] = log
        self._plane.request("DELETE", f"{self._pods}/{name}")  # that of an earlier run
        spec = template["spec"] | {"nodeName": _NODE}
        self._plane.request(
            "POST", self._pods, {"metadata": template["metadata"] | {"name": name}, "spec": spec}
        )
        # A pod that has ended is deleted at once, without a word from its kubelet.
        self._plane.request("PATCH", f"{self._pods}/{name}/status", {"status": {"phase": "Succeeded"}})

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._running.close()

    def _start_node(self) -> None:
        logs = self._logs

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                *_, pod, _container = self.path.split("/")  # /containerLogs/NAMESPACE/POD/CONTAINER
                self.send_response(200)
                self.end_headers()
                self.wfile.write(logs[pod].encode())

            def log_message(self, format: str, *args: object) -> None:
                pass

        server = self._running.enter_context(HTTPServer(("127.0.0.1", 0), Handler))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.TemporaryDirectory() as folder:
            write_pair(Path(folder), self_issued([_NODE])[1])
            context.load_cert_chain(Path(folder, CERTIFICATE), Path(folder, KEY))
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self._running.callback(server.shutdown)
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": server.server_port}},
        }
        self._plane.request(
            "POST", _NODES, {"metadata": {"name": _NODE}, "status": status}
        ).raise_for_status()
        self._running.callback(self._plane.request, "DELETE", f"{_NODES}/{_NODE}")
