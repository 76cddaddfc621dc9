"""Brings troubles about beside the real Karpenter.

Each has a pool of its own, whose pods select it, so that one cluster serves for many.
"""

import json

from dev.cluster.control_plane import NODECLAIMS, NODEPOOLS
from dev.cluster.processes import wait_until
from dev.karpenter_bench.kubelets import NODES
from dev.karpenter_bench.manifests import CAPACITY_TYPE, FAMILY, NODE_CLASS, node_pool, one_of
from dev.karpenter_bench.watching import PODS, condition
from tests.judging import run
from tests.placing import app, pod_of
from veneer.karpenter.labels import NODEPOOL

CLASSES = "/apis/karpenter.k8s.aws/v1/ec2nodeclasses"
EVENTS = "/api/v1/namespaces/default/events"
PATIENCE = 600


class Stage:
    def __init__(self, cluster):
        self.cluster, self.plane = cluster, cluster.plane

    def send(self, method, path, body=None):
        response = self.plane.request(method, path, body)
        assert response.ok, response.text

    def pool(
        self,
        name,
        *capacity,
        families=("m5", "c5"),
        vcpus=(2, 16),
        node=None,
        spec=None,
        annotations=None,
        **disruption,
    ):
        requirements = [one_of(CAPACITY_TYPE, *capacity or ["on-demand"]), one_of(FAMILY, *families)]
        calm = {"consolidateAfter": "5s", "budgets": [{"nodes": "100%"}]}
        manifest = node_pool(name, requirements, annotations, vcpus, calm | disruption)
        manifest["spec"]["template"]["spec"] |= node or {}
        manifest["spec"] |= spec or {}
        self.cluster.add_pool(manifest)

    def node_class(self, name, image="ami-0amd64"):
        spec = NODE_CLASS["spec"] | {"amiSelectorTerms": [{"id": image}]}
        self.send("POST", CLASSES, NODE_CLASS | {"metadata": {"name": name}, "spec": spec})
        return {"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": name}}

    def pod(self, pool, name=None, *rules, annotations=None, cpu="100m", **more):
        manifest = app(pool, 1, *rules, cpu=cpu, memory="100Mi", nodeSelector={"bench/team": pool}, **more)
        pod = pod_of(manifest, name or pool)
        pod["metadata"]["annotations"] = annotations or {}
        self.send("POST", PODS, pod)

    def claim(self, pool, having="Launched"):
        def found():
            claims = self.plane.items(f"{NODECLAIMS}?labelSelector={NODEPOOL}={pool}")
            return next((each for each in claims if condition(each, having)), None)

        return wait_until(found, f"a NodeClaim of {pool} that is {having}", PATIENCE, every=2)

    def name(self, pool, having="Launched"):
        return self.claim(pool, having)["metadata"]["name"]

    def placed(self, *names):
        def done():
            return {
                pod["metadata"]["name"] for pod in self.plane.items(PODS) if pod["spec"].get("nodeName")
            } >= set(names)

        wait_until(done, f"nodes for {names}", PATIENCE, every=2)

    def event(self, reason, name, words=""):
        def found():
            events = self.plane.items(f"{EVENTS}?fieldSelector=reason={reason}")
            return next(
                (e for e in events if e["involvedObject"]["name"].startswith(name) and words in e["message"]),
                None,
            )

        return wait_until(found, f"an Event {reason} about {name}", PATIENCE, every=2)

    def why(self, name):
        result = run("why", name, "-ojson", f"--kubeconfig={self.plane.kubeconfig}")
        [finding] = json.loads(result.stdout)["findings"]
        print(name, json.dumps(finding))
        return finding

    def oversize(self, small):
        """Each pool gets a node for a large pod, which leaves once the pool's `small` pods have joined it."""
        for pool in small:
            # Karpenter repeats no verdict on a node for 15 minutes, so it mustn't give one too early.
            self.consolidate_after(pool, "1h")
            self.pod(pool, f"{pool}-large", cpu="10")
        self.placed(*(f"{pool}-large" for pool in small))
        names = {f"{pool}-{n}": (pool, each) for pool, pods in small.items() for n, each in enumerate(pods)}
        for name, (pool, each) in names.items():
            self.pod(pool, name, *each.pop("rules", ()), **each)
        self.placed(*names)

    def lighten(self, *pools):
        for pool in pools:
            self.send("DELETE", f"{PODS}/{pool}-large")
        gone = {f"{pool}-large" for pool in pools}
        wait_until(
            lambda: gone.isdisjoint(p["metadata"]["name"] for p in self.plane.items(PODS)), "pods to go"
        )
        for pool in pools:
            self.consolidate_after(pool, "5s")

    def consolidate_after(self, pool, duration):
        self.send("PATCH", f"{NODEPOOLS}/{pool}", {"spec": {"disruption": {"consolidateAfter": duration}}})

    def join(self, claim):
        """As a kubelet would that knows nothing of what overlays promise."""
        room = {name: amount for name, amount in claim["status"]["allocatable"].items() if "/" not in name}
        ready = {"type": "Ready", "status": "True"}
        node = {
            "metadata": {"name": claim["metadata"]["name"], "labels": claim["metadata"]["labels"]},
            "spec": {"providerID": claim["status"]["providerID"]},
            "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
        }
        self.send("POST", NODES, node)
