"""etcd, kube-apiserver with RBAC, and the garbage collector, with Karpenter's CRDs installed."""

import contextlib
import functools
import json
import os
import secrets
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import requests
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from dev.cluster.crds import crds
from dev.cluster.processes import Process, direct_session, free_port, wait_until
from dev.cluster.programs import program
from veneer.clients.kubernetes import Cluster

NODEPOOLS = "/apis/karpenter.sh/v1/nodepools"
NODEOVERLAYS = "/apis/karpenter.sh/v1alpha1/nodeoverlays"
NODECLAIMS = "/apis/karpenter.sh/v1/nodeclaims"
EC2NODECLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses"
_KARPENTER = (NODEPOOLS, NODEOVERLAYS, NODECLAIMS, EC2NODECLASSES)
_HOOKS = "/apis/admissionregistration.k8s.io/v1/{}webhookconfigurations"
_LEASES, _EVENTS = "/apis/coordination.k8s.io/v1/leases", "/api/v1/events"
_LEFT_BY_TESTS = (
    *(f"/apis/apps/v1/{plural}" for plural in ("deployments", "daemonsets", "replicasets", "statefulsets")),
    *(f"/api/v1/{plural}" for plural in ("pods", "nodes", "secrets", "configmaps")),
    "/apis/batch/v1/jobs",
    "/apis/policy/v1/poddisruptionbudgets",
    "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings",
)

_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "verbs": ["create", "update", "patch", "delete"],
            "resources": [{"group": "karpenter.sh", "resources": ["nodeoverlays"]}],
        }
    ],
}
_WORKLOAD_CONTROLLERS = "deployment,replicaset,daemonset,job,disruption,serviceaccount,podgc"


class ControlPlane:
    """`workloads` adds the scheduler, and the controllers that make pods."""

    def __init__(self, folder: Path, workloads: bool = False) -> None:
        self.folder = folder
        self._workloads = workloads
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.kubeconfig = folder / "admin.kubeconfig"
        self.ca_file = folder / "apiserver.crt"
        self.token = secrets.token_hex(16)
        self._etcd_url = f"http://127.0.0.1:{free_port()}"
        self._session = direct_session()
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Self:
        try:
            self._write_credentials()
            self._start_etcd()
            self.start_apiserver()
            self.install_crds()
            self._start_controllers()  # last: the garbage collector looks for new kinds only twice a minute
        except BaseException:
            self._running.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    @functools.cached_property
    def api(self) -> Cluster:
        return Cluster(self.kubeconfig)

    def kubectl(
        self, *args: object, input: str | None = None, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        return self._run("kubectl", args, input, check)

    def helm(
        self, *args: object, input: str | None = None, check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        return self._run("helm", args, input, check)

    def apply(self, *manifests: dict[str, Any]) -> subprocess.CompletedProcess[str]:
        items = {"apiVersion": "v1", "kind": "List", "items": manifests}
        return self.kubectl("apply", "--validate=false", "-f", "-", input=json.dumps(items))

    def request(self, method: str, path: str, body: object = None) -> requests.Response:
        """A call as the administrator, far quicker than kubectl. PATCH takes a merge patch."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": kind}
        return self._session.request(
            method, self.url + path, json=body, headers=headers, verify=str(self.ca_file), timeout=60
        )

    def items(self, path: str) -> list[dict[str, Any]]:
        response = self.request("GET", path)
        response.raise_for_status()
        return list(response.json()["items"])

    def watch(self, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each object as ADDED, and then every change, for a day or until the API server stops."""
        with direct_session() as session:
            response = session.get(
                f"{self.url}{path}?watch=true&timeoutSeconds=86400",
                headers={"Authorization": f"Bearer {self.token}"},
                verify=str(self.ca_file),
                stream=True,
            )
            response.raise_for_status()
            for event in map(json.loads, response.iter_lines(chunk_size=None)):
                yield event["type"], event["object"]

    def overlay_writes(self) -> list[dict[str, Any]]:
        """The API server's own audit events for every attempt to write a NodeOverlay."""
        *lines, _unfinished = (self.folder / "audit.jsonl").read_text().split("\n")
        return [json.loads(line) for line in lines]

    def token_for(self, namespace: str, service_account: str) -> str:
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{service_account}/token"
        response = self.request("POST", path, {"spec": {"expirationSeconds": 7 * 24 * 3600}})
        response.raise_for_status()
        return str(response.json()["status"]["token"])

    def kubeconfig_for(self, namespace: str, service_account: str, port: int | None = None) -> Path:
        """`port` leads it through a Proxy."""
        path = self.folder / f"{service_account}-{secrets.token_hex(4)}.kubeconfig"
        self._write_kubeconfig(path, self.token_for(namespace, service_account), namespace, port or self.port)
        return path

    def start_apiserver(self) -> None:
        flags = {
            "etcd-servers": self._etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "cert-dir": self.folder,
            "authorization-mode": "RBAC",
            "token-auth-file": self.folder / "tokens.csv",
            "service-account-issuer": "https://localhost",
            "service-account-key-file": self.folder / "accounts.key",
            "service-account-signing-key-file": self.folder / "accounts.key",
            "service-cluster-ip-range": "127.1.0.0/16",
            "endpoint-reconciler-type": "none",
            "disable-admission-plugins": "TaintNodesByCondition",  # no controller would lift its taint
            "feature-gates": "WatchList=false",  # needs a newer etcd
            "audit-policy-file": self.folder / "audit-policy.json",
            "audit-log-path": self.folder / "audit.jsonl",
        }
        self._apiserver = self._start("kube-apiserver", flags)
        self._apiserver.wait_until(lambda: self._serves("/readyz"))

    def stop_apiserver(self) -> None:
        self._apiserver.stop(grace=0)

    def install_crds(self) -> None:
        for crd in crds():
            response = self.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
            if response.status_code not in (201, 409):
                raise RuntimeError(f"The CRD {crd['metadata']['name']} was refused: {response.text}")
        wait_until(lambda: all(map(self._serves, _KARPENTER)), "Karpenter's CRDs")

    def reset(self) -> None:
        """Back to no hooks, pools, overlays, claims, classes, Leases and Events, whatever a test left."""
        if not self._apiserver.running:
            self.start_apiserver()
        if not all(map(self._serves, _KARPENTER)):
            self.install_crds()
        for kind in ("mutating", "validating"):
            self.request("DELETE", _HOOKS.format(kind))
        for path in _KARPENTER:
            wait_until(functools.partial(self._empty, path), f"{path} to be empty")
        for path in (_EVENTS, _LEASES):
            self._empty(path)

    def clear(self) -> None:
        """As `reset`, and also without workloads, nodes, their configuration and admission policies."""
        self.reset()
        for path in _LEFT_BY_TESTS:
            self._empty(path)

    def _empty(self, path: str) -> bool:
        """Delete everything of a kind, in every namespace. Returns whether there was nothing."""
        group, _, plural = path.rpartition("/")

        def within(item: dict[str, Any]) -> str:
            namespace = item["metadata"].get("namespace")
            return f"{group}/namespaces/{namespace}/{plural}" if namespace else path

        found = self.items(path)
        for item in (item for item in found if item["metadata"].get("finalizers")):
            released = {"metadata": {"finalizers": None}}
            self.request("PATCH", f"{within(item)}/{item['metadata']['name']}", released)
        for collection in set(map(within, found)):
            self.request("DELETE", collection, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        return not found

    def _serves(self, path: str) -> bool:
        with contextlib.suppress(OSError):
            return self.request("GET", path).ok
        return False

    def _write_credentials(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        key = ec.generate_private_key(ec.SECP256R1())
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        (self.folder / "accounts.key").write_bytes(pem)
        (self.folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        (self.folder / "audit-policy.json").write_text(json.dumps(_AUDIT_POLICY))
        self._write_kubeconfig(self.kubeconfig, self.token, "default", self.port)

    def _write_kubeconfig(self, path: Path, token: str, namespace: str, port: int) -> None:
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(self.ca_file)}
        context = {"cluster": "local", "user": "local", "namespace": namespace}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": context}],
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config))

    def _start_etcd(self) -> None:
        peer = f"http://127.0.0.1:{free_port()}"
        flags = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": self._etcd_url,
            "advertise-client-urls": self._etcd_url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
            "unsafe-no-fsync": "true",  # the data is thrown away
        }
        self._start("etcd", flags)

    def _start_controllers(self) -> None:
        flags = {
            "kubeconfig": self.kubeconfig,
            "leader-elect": "false",
            "secure-port": 0,
            "kube-api-qps": 200,
            "kube-api-burst": 400,
        }
        controllers = "garbagecollector"
        if self._workloads:
            controllers += f",{_WORKLOAD_CONTROLLERS}"
            self._start("kube-scheduler", flags)
        self._start("kube-controller-manager", flags | {"controllers": controllers})

    def _start(self, name: str, flags: dict[str, object]) -> Process:
        process = Process(name, [program(name), *(f"--{k}={v}" for k, v in flags.items())], self.folder)
        self._running.callback(process.stop, grace=0)
        return process

    def _run(
        self, name: str, args: tuple[object, ...], input: str | None, check: bool
    ) -> subprocess.CompletedProcess[str]:
        # Nothing of the user's own Helm or kubectl set-up may lead these to another cluster.
        env = {key: value for key, value in os.environ.items() if not key.startswith(("HELM_", "KUBE"))}
        env |= {"KUBECONFIG": str(self.kubeconfig), "KUBECACHEDIR": str(self.folder / "kube-cache")}
        argv = [str(program(name)), *map(str, args)]
        result = subprocess.run(argv, input=input, env=env, capture_output=True, text=True, timeout=300)
        if check and result.returncode:
            raise RuntimeError(f"{name} {' '.join(argv[1:])} failed:\n{result.stdout}{result.stderr}")
        return result
