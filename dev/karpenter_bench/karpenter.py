"""The real Karpenter, from the binary that KARPENTER names."""

import os
from collections.abc import Mapping
from pathlib import Path

import yaml
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.samples import Sample

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS, ControlPlane
from dev.cluster.processes import Process, answers, direct_session, free_port, wait_until
from dev.karpenter_bench.isolation import confined_program
from dev.karpenter_bench.manifests import NODE_CLASS
from dev.karpenter_bench.watching import condition
from veneer.karpenter.fields import Json

OVERLAY_CONTROLLER = "nodeoverlay.controller"
_NODE_CLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses"


class Karpenter(Process):
    def __init__(
        self, plane: ControlPlane, aws: Mapping[str, str], folder: Path, cluster: str, gates: str
    ) -> None:
        binary = confined_program("KARPENTER")
        self._plane, self._metrics_port, self._probe_port = plane, free_port(), free_port()
        self._reads_overlays = "NodeOverlay=true" in gates
        crd = Path(os.environ["VENEER_REFERENCE_DIR"], "karpenter-crds/karpenter.k8s.aws_ec2nodeclasses.yaml")
        definition = yaml.load(crd.read_text(), yaml.CSafeLoader)
        plane.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", definition)
        wait_until(lambda: plane.request("POST", _NODE_CLASSES, NODE_CLASS).ok, "the EC2NodeClass", 120)
        settings = {
            "KUBECONFIG": str(plane.kubeconfig),
            "CLUSTER_NAME": cluster,
            "INTERRUPTION_QUEUE": cluster,
            "CLUSTER_ENDPOINT": plane.url,
            "SYSTEM_NAMESPACE": "kube-system",
            "FEATURE_GATES": gates,
            "DISABLE_LEADER_ELECTION": "true",
            "DISABLE_DRY_RUN": "true",
            "DISABLE_CLUSTER_STATE_OBSERVABILITY": "true",  # metrics for each pod and node, which cost CPU
            "ISOLATED_VPC": "true",  # so it uses its built-in list prices
            "METRICS_PORT": str(self._metrics_port),
            "HEALTH_PROBE_PORT": str(self._probe_port),
        }
        super().__init__("karpenter", [binary], folder, {**aws, **settings})

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: answers(f"http://127.0.0.1:{self._probe_port}/readyz"), timeout=300)
        self.wait_until(lambda: condition(self._plane.items(_NODE_CLASSES)[0], "Ready"), timeout=300)

    def wait_for_verdicts(self, timeout: float = 180) -> list[Json]:
        """The overlays, once it has judged each as it now stands."""

        def judged(overlay: Json) -> bool:
            conditions = overlay.get("status", {}).get("conditions", [])
            return any(
                each["type"] == "ValidationSucceeded"
                and each["status"] != "Unknown"
                and each["observedGeneration"] == overlay["metadata"]["generation"]
                for each in conditions
            )

        wait_until(lambda: all(map(judged, self._plane.items(NODEOVERLAYS))), "its verdicts", timeout, 0.5)
        return self._plane.items(NODEOVERLAYS)

    def wait_for_prices(self) -> None:
        """Until every pool can launch, at the overlays' prices. A verdict comes before its prices."""

        def settled() -> bool:
            ready = all(condition(pool, "Ready") for pool in self._plane.items(NODEPOOLS))
            work = self.samples("workqueue_depth", "controller_runtime_active_workers")
            return ready and not any(s.value for s in work if s.labels["controller"] == OVERLAY_CONTROLLER)

        if self._reads_overlays:
            self.wait_for_verdicts()
        wait_until(settled, "Karpenter to price the pools", 180, every=1)

    def samples(self, *prefixes: str) -> list[Sample]:
        """Of the metrics whose names begin so. Parsing every type's prices too would take seconds."""
        with direct_session() as session:
            page = session.get(f"http://127.0.0.1:{self._metrics_port}/metrics", timeout=120).text
        lines = "\n".join(line for line in page.splitlines() if line.startswith(prefixes))
        return [sample for family in text_string_to_metric_families(lines) for sample in family.samples]
