"""`veneer savings` across contexts, and the reconciler's counter, on the real API server."""

import json

import pytest
import yaml

from dev.cluster.control_plane import NODECLAIMS
from dev.cluster.processes import free_port, wait_until
from tests.builders import nodeclaim, pool
from tests.judging import run
from tests.reconciling import Rig
from tests.releases import covered_pool


def node(name, pool_name, capacity):
    claim = nodeclaim(name, capacity=capacity)
    claim["metadata"]["labels"]["karpenter.sh/nodepool"] = pool_name
    return claim


def test_a_context_that_is_down_hides_none_and_one_cluster_counts_once(aws, plane, tmp_path):
    aws.account().plan(3)
    plane.apply(pool("web", "capacity In spot on-demand"), *(node(f"n{i}", "web", "spot") for i in range(2)))
    kubeconfig = yaml.safe_load(plane.kubeconfig.read_text())
    [cluster], [context] = kubeconfig["clusters"], kubeconfig["contexts"]
    closed = {"server": f"https://127.0.0.1:{free_port()}"}
    kubeconfig["clusters"].append({"name": "down", "cluster": cluster["cluster"] | closed})
    down = {"name": "down", "context": context["context"] | {"cluster": "down"}}
    kubeconfig["contexts"] = [context | {"name": "prod"}, context | {"name": "prod-admin"}, down]
    (path := tmp_path / "kubeconfig").write_text(yaml.safe_dump(kubeconfig))

    result = run("savings", "--all-contexts", "--kubeconfig", path, "-o", "json")
    report = json.loads(result.stdout)
    parts = {each["context"]: each["recoverableDollarsPerMonth"] for each in report["clusters"]}
    assert parts == {"prod": pytest.approx(2 * 0.08 * 730), "down": None}
    assert (result.exit_code, "Context down is left out" in result.stderr) == (1, True)
    assert aws.count("savingsplans:DescribeSavingsPlans") == 1
    table = run("savings", "--context", "prod", "--context", "down", "--kubeconfig", path).stdout
    assert "prod/web" in table


def test_the_reconciler_counts_what_a_cover_node_saves(aws, plane, tmp_path):
    aws.account().plan(3)
    plane.apply(covered_pool("web"))
    with Rig(plane, tmp_path) as rig:
        reconciler = rig.start(cover={"enabled": True}, overlays={}, reconcileInterval="1s")

        def saved():
            return reconciler.metric("veneer_saved_dollars_total", nodepool="web--1-compute")

        wait_until(lambda: reconciler.metric("veneer_cover_pool_limit_cpu"), "a cover pool")
        assert saved() == 0
        plane.apply(node("covered", "web--1-compute", "on-demand"))
        ready = {"type": "Initialized", "reason": "Initialized", "status": "True", "message": ""}
        status = {"conditions": [ready | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}
        plane.request("PATCH", f"{NODECLAIMS}/covered/status", {"status": status}).raise_for_status()
        assert wait_until(saved, "a saving") < 0.1 / 60  # a minute of the node's spot price
