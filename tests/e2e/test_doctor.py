import base64
import contextlib
import json
import re
import time
from types import SimpleNamespace

import pytest
import yaml

from certs.issuing import new_authority, pem
from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Scrape
from dev.cluster.processes import free_port, wait_until
from dev.cluster.release import Release
from tests.builders import catalog, config, overlay, settings
from tests.releases import veneer
from veneer.doctor.hooks import check_hooks
from veneer.doctor.karpenter import check_feature_gate, check_version
from veneer.doctor.reconciler import check_commitments
from veneer.policy.engine import Policy


def problems(results):
    return {result.check: result.detail for result in results if result.status != "ok"}


@contextlib.contextmanager
def karpenter(plane, container):
    labels = {"app.kubernetes.io/name": "karpenter"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a", **container}]}}
    spec = {"selector": {"matchLabels": labels}, "template": pod}
    path = "/apis/apps/v1/namespaces/kube-system/deployments"
    assert plane.request("POST", path, {"metadata": {"name": "karpenter", "labels": labels}, "spec": spec}).ok
    try:
        yield
    finally:
        plane.request("DELETE", path)


def test_an_empty_cluster_gets_a_remedy_for_each_broken_link(plane, tmp_path):
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(settings()))
    plane.kubectl("delete", "crd", "nodeclaims.karpenter.sh")
    result = veneer(plane, "doctor", "--config", tmp_path / "config.yaml")
    assert result.returncode == 1
    failed = dict(re.findall(r"^(\w+) +failed +(.*)", result.stdout, re.MULTILINE))
    assert list(failed) == ["nodeclaims", "hooks", "reconciler", "prometheus"]
    assert "Install Karpenter" in failed["nodeclaims"]
    assert "Check prometheusUrl" in failed["prometheus"]
    assert result.stdout.endswith("4 checks failed.\n")


def test_an_unreachable_api_server_is_one_line(plane, tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(plane.kubeconfig.read_text().replace(f":{plane.port}", f":{free_port()}"))
    result = veneer(SimpleNamespace(kubeconfig=kubeconfig), "doctor")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "Can't reach the Kubernetes API server" in result.stderr


def test_each_broken_link_to_the_webhook_is_named(plane):
    def expect(check, words, **given):
        def found():
            results = check_hooks(plane.api, Policy(config(**given), catalog()), time.time())
            return words in problems(results).get(check, "")

        wait_until(found, f"{check}: {words}")

    def edit(kind, path, value):
        patch = [{"op": "replace", "path": f"/webhooks/0/{path}", "value": value}]
        plane.kubectl(
            "patch", f"{kind}webhookconfiguration/veneer-webhook", "--type=json", "-p", json.dumps(patch)
        )

    def trust(issued, lifetime):
        bundle = base64.b64encode(pem(new_authority(issued, lifetime).certificate)).decode()
        edit("validating", "clientConfig/caBundle", bundle)

    with Release(plane, {"webhook": {"replicas": 1}, "reconciler": {"enabled": False}}) as release:
        assert problems(check_hooks(plane.api, Policy(config(), catalog()), time.time())) == {}
        assert plane.items(NODEPOOLS) == []
        expect("guardrails", "was fixed, not denied", guardrails={"nitro": {"mode": "deny"}})

        edit("mutating", "clientConfig/service/path", "/elsewhere")
        expect("guardrails", "was denied, not fixed")

        plane.kubectl("delete", "clusterrolebinding", "veneer-webhook")  # or it would repair the bundle
        trust(time.time(), 3600)
        expect("certificate", "The CA expires at")
        expect("denial", "does not trust the webhook's certificate")
        trust(time.time() - 7200, 3600)
        expect("certificate", "The CA expired at")

        release.pods("webhook")[0].restarts = False
        release.pods("webhook")[0].process.stop(grace=0)
        expect("denial", "does not answer")
        edit("validating", "failurePolicy", "Ignore")
        expect("denial", "was let through")


@pytest.mark.parametrize(
    ("container", "status"),
    [
        ({"env": [{"name": "FEATURE_GATES", "value": "NodeRepair=false,NodeOverlay=true"}]}, "ok"),
        ({"env": [{"name": "FEATURE_GATES", "value": "NodeOverlay=false,NodeRepair=true"}]}, "failed"),
        ({"args": ["--feature-gates", "NodeOverlay=true"]}, "ok"),
        ({}, "warning"),
    ],
)
def test_the_feature_gate_is_read_from_karpenters_deployment(plane, container, status):
    with karpenter(plane, container):
        assert check_feature_gate(plane.api, time.time()).status == status


@pytest.mark.parametrize(
    ("tag", "statuses"),
    [("1.8.2@sha256:abc", ["failed"]), ("v1.7.0", ["failed"]), ("1.10.0", ["ok"]), ("dev", [])],
)
def test_a_karpenter_that_a_deep_discount_can_stop_fails(plane, tag, statuses):
    with karpenter(plane, {"image": f"example.com:5000/karpenter/controller:{tag}"}):
        assert [result.status for result in check_version(plane.api)] == statuses


def test_the_feature_gate_is_inferred_from_overlays(plane):
    plane.apply(overlay("one", "family In m5", priceAdjustment="-1%"))
    assert check_feature_gate(plane.api, time.time()).status == "warning"
    assert check_feature_gate(plane.api, time.time() + 120).status == "failed"
    condition = {"type": "Ready", "status": "True", "reason": "Ready", "message": ""}
    status = {"status": {"conditions": [condition | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]}}
    assert plane.request("PATCH", f"{NODEOVERLAYS}/one/status", status).ok
    assert check_feature_gate(plane.api, time.time() + 120).status == "ok"


def test_each_gap_in_luminas_series_is_named(lumina, prometheus):
    def expect(words, **given):
        def found():
            *_, result = check_commitments(config(prometheusUrl=prometheus.url, **given))
            return words in f"{result.status}: {result.detail}"

        wait_until(found, words)

    lumina.show(Scrape().compute(400, 120).instances(1, "m5.large", "on_demand", 0.1))
    expect("ok: Fresh data for 111111111111 in us-west-2, with 1 commitment")
    expect("failed: Lumina covers 111111111111, not 222222222222", aws={"accountId": "222222222222"})
    expect("Check aws.region", aws={"region": "eu-west-1"})
    expect("Set prometheus.labels.accountId", prometheus={"labels": {"accountId": "account"}})
    expect(
        "failed: Prometheus has no lumina_data_freshness_seconds", prometheus={"selector": {"cluster": "a"}}
    )
    lumina.show(Scrape().compute(400, 120))
    expect("no instance series")
    lumina.show(Scrape().aged(savings_plans=9000))
    expect("failed: Lumina's savings_plans data is stale")
