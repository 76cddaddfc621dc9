"""A reconciler on the real control plane, and ways to look at what it did."""

from contextlib import ExitStack

from dev.cluster.processes import wait_until
from dev.cluster.reconciler import LocalReconciler
from tests import forking
from veneer.clients.kubernetes import EVENTS, NODEOVERLAYS

NO_COMMITMENTS = {
    kind: {"enabled": False} for kind in ("reservedInstance", "ec2InstanceSavingsPlan", "computeSavingsPlan")
}


def veneer(*args):
    return forking.run("veneer", *args)


class Rig(ExitStack):
    def __init__(self, plane, folder):
        super().__init__()
        self.plane, self._folder = plane, folder

    def start(self, *flags, prometheus=None, kubeconfig=None, ready=True, **settings):
        source = {"prometheusUrl": prometheus.url} if prometheus else {"overlays": NO_COMMITMENTS}
        settings = {"reconcileInterval": "250ms", **source, **settings}
        kubeconfig = kubeconfig or self.plane.kubeconfig
        self.reconciler = self.enter_context(LocalReconciler(self._folder, kubeconfig, settings, *flags))
        if ready:
            self.reconciler.wait_until_ready()
        return self.reconciler

    @property
    def overlays(self):
        return {item["metadata"]["name"]: item for item in self.plane.api.list(NODEOVERLAYS)}

    def expect(self, *names, timeout=60):
        wait_until(lambda: set(self.overlays) == set(names), f"overlays {names}", timeout)
        return self.overlays

    def events(self, reason):
        return [event for event in self.plane.api.list(EVENTS.within("default")) if event["reason"] == reason]

    def passes(self, count=4):
        """Let this many more passes go by, to show that something does not happen."""
        goal = self.reconciler.metric("veneer_reconciliation_total") + count
        wait_until(lambda: self.reconciler.metric("veneer_reconciliation_total") >= goal, "more passes")

    def judge(self, name, valid, message=""):
        """As Karpenter's controller would."""
        condition = {
            "type": "ValidationSucceeded",
            "status": str(valid),
            "reason": "Conflict",
            "message": message,
            "lastTransitionTime": "2026-01-01T00:00:00Z",
        }
        self.plane.api.call(
            "PATCH", NODEOVERLAYS.path(name) + "/status", {"status": {"conditions": [condition]}}
        )
