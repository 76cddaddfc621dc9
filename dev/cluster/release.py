"""The real chart, installed with the real Helm, and running.

with Release(plane, {"config": {"prometheusUrl": prometheus.url}}) as release:
    release.pods("webhook")[0].process.pid
"""

import contextlib
import json
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS, ControlPlane
from dev.cluster.kubelet import Kubelet
from dev.cluster.lumina import ACCOUNT, REGION
from dev.cluster.pod import Json, Pod
from dev.cluster.processes import free_port, wait_until
from veneer.config.section import merged

CHART = Path(__file__).parents[2] / "chart"
NAME = NAMESPACE = "veneer"


class Release:
    """`values` are laid over ones that keep all traffic on loopback. `proxied` and `images` are as for a Pod.

    `chart` is what the next upgrade installs.
    """

    def __init__(
        self,
        plane: ControlPlane,
        values: Json | None = None,
        proxied: bool = False,
        chart: Path = CHART,
        images: Mapping[str, Path] = {},
    ) -> None:
        local = {
            "config": {
                "prometheusUrl": f"http://127.0.0.1:{free_port()}",
                "aws": {"accountId": ACCOUNT, "region": REGION},
            },
            "webhook": {"servicePort": free_port()},
            "tls": {"selfIssued": {"interval": "1s"}},
        }
        self.plane, self.chart = plane, chart
        self.values = merged(local, values or {})
        self._kubelet = Kubelet(plane, NAMESPACE, proxied, images)
        self._running = contextlib.ExitStack()

    def __enter__(self) -> Self:
        create_namespace(self.plane)
        with contextlib.ExitStack() as running:
            running.callback(self._remove)
            running.enter_context(self._kubelet)
            self.notes = self.upgrade({}).stdout
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def upgrade(self, values: Json) -> subprocess.CompletedProcess[str]:
        """Install or upgrade, and wait until every pod is ready and the API server trusts the webhook."""
        self.values = merged(self.values, values)
        return self._roll_out("upgrade", NAME, self.chart, "--install", "--values=-")

    def rollback(self, revision: int) -> subprocess.CompletedProcess[str]:
        return self._roll_out("rollback", NAME, revision)

    def accept_overlays(self) -> None:
        """As Karpenter would. After a minute without a verdict, Veneer reports that its gate is off."""
        verdict = {"type": "ValidationSucceeded", "status": "True", "reason": "Valid", "message": ""}
        status = {"conditions": [verdict | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}
        for overlay in (each for each in self.plane.items(NODEOVERLAYS) if not each.get("status")):
            self.plane.request(
                "PATCH", f"{NODEOVERLAYS}/{overlay['metadata']['name']}/status", {"status": status}
            )

    def test(self) -> subprocess.CompletedProcess[str]:
        self.accept_overlays()
        return self.plane.helm("test", NAME, f"--namespace={NAMESPACE}", check=False)

    def uninstall(self) -> subprocess.CompletedProcess[str]:
        return self.plane.helm("uninstall", NAME, f"--namespace={NAMESPACE}", check=False)

    def scale(self, component: str, replicas: int) -> None:
        self.plane.kubectl(
            "scale", f"deployment/{NAME}-{component}", f"--replicas={replicas}", "-n", NAMESPACE
        )

    def pods(self, component: str) -> list[Pod]:
        """Those of the webhook or the reconciler that are meant to be running."""
        return [pod for pod in self.history(component) if not pod.stopping]

    def history(self, component: str) -> list[Pod]:
        """Every pod that the webhook, reconciler, doctor or cleanup has had, oldest first."""
        return [pod for pod in self._kubelet.pods if pod.labels["app.kubernetes.io/component"] == component]

    def _roll_out(self, *command: object) -> subprocess.CompletedProcess[str]:
        flags = ("--wait", "--timeout=120s", f"--namespace={NAMESPACE}")
        try:
            result = self.plane.helm(*command, *flags, input=json.dumps(self.values))
            if self.pods("webhook"):
                wait_until(self._admitting, "the API server to call the webhook")
        except (RuntimeError, TimeoutError) as error:
            error.add_note(
                "\n".join(f"{pod.folder.name}:\n{pod.logs()[-2000:]}" for pod in self._kubelet.pods)
            )
            raise
        return result

    def _admitting(self) -> bool:
        # Only a working hook refuses this with 403; and it is the second of the two to get its CA.
        node = {"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}}
        probe = {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": {"name": "probe", "annotations": {"veneer.io/preference.1": "?"}},
            "spec": {"template": {"spec": node | {"requirements": []}}},
        }
        return self.plane.request("POST", f"{NODEPOOLS}?dryRun=All", probe).status_code == 403

    def _remove(self) -> None:
        """Leave the control plane fit for another install."""
        self.plane.helm("uninstall", NAME, "--no-hooks", f"--namespace={NAMESPACE}", check=False)
        for path in ("/apis/batch/v1/namespaces/{}/jobs", "/api/v1/namespaces/{}/pods"):
            with contextlib.suppress(OSError):
                self.plane.request("DELETE", path.format(NAMESPACE), {"propagationPolicy": "Background"})


def create_namespace(plane: ControlPlane) -> None:
    """The API server then refuses any pod that breaks the restricted Pod Security profile."""
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    plane.request("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": labels}})
