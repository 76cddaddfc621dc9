"""helm install, test, upgrade and uninstall."""

import base64
import re

import yaml
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from certs.issuing import pem, self_issued
from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS
from dev.cluster.lumina import Scrape
from dev.cluster.processes import wait_until
from dev.cluster.release import CHART, NAMESPACE, Release, create_namespace
from tests.builders import GUARDRAILS, overlay, pool
from tests.releases import ARM, COMPUTE, await_overlays, create, eager, leader, overlay_names
from veneer.config.section import merged

OURS = "--selector=app.kubernetes.io/instance=veneer"


def secret(name, **data):
    encoded = {key: base64.b64encode(value).decode() for key, value in data.items()}
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "namespace": NAMESPACE},
        "data": encoded,
    }


def test_a_release_from_install_to_uninstall(plane, lumina, prometheus, report):
    create_namespace(plane)
    plane.apply(
        secret("prometheus", token=b"sesame\n"), overlay("theirs", "family In m5", priceAdjustment="-1%")
    )
    lumina.show(Scrape().compute(400, 120))
    values = {
        "config": eager(prometheus),
        "prometheusSecret": {"name": "prometheus", "bearerTokenKey": "token"},
    }
    with Release(plane, values) as release:
        create(plane, pool("web", "category In m", preferences={1: ARM}))
        ours = [COMPUTE, "pref-web-1", "pref-web-1-compute-sp"]
        await_overlays(plane, ["theirs", *ours])
        for pod in release.pods("webhook") + release.pods("reconciler"):
            manifest = {"metadata": {"name": "restricted"}, "spec": pod.spec}
            answer = plane.request("POST", f"/api/v1/namespaces/{NAMESPACE}/pods?dryRun=All", manifest)
            assert answer.ok, answer.text

        assert release.test().returncode == 0, release.history("doctor")[-1].logs()
        assert "Not tested" not in release.history("doctor")[-1].logs()
        assert "doctor" not in plane.kubectl("get", "clusterrolebindings", OURS).stdout

        stored = {item["metadata"]["uid"] for item in plane.items(NODEOVERLAYS)}
        authority = plane.kubectl("get", "secret/veneer-ca", "-n", NAMESPACE, "-ojsonpath={.data}").stdout
        release.upgrade({"config": {"guardrails": {"nitro": {"mode": "deny"}}}})
        assert plane.request("POST", NODEPOOLS, pool("old", "category In m")).status_code == 403
        assert (
            plane.kubectl("get", "secret/veneer-ca", "-n", NAMESPACE, "-ojsonpath={.data}").stdout
            == authority
        )
        leader(release)
        assert {item["metadata"]["uid"] for item in plane.items(NODEOVERLAYS)} == stored

        result = release.uninstall()
        assert result.returncode == 0, result.stderr + release.history("cleanup")[-1].logs()
        await_gone(release)
        left = overlay_names(plane) - {"theirs"}
        report(f"uninstalled with 2 reconcilers running: {len(left)} of {len(ours)} overlays left")
        assert overlay_names(plane) == {"theirs"}
        kinds = (
            "mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,roles,secrets,jobs"
        )
        assert plane.kubectl("get", kinds, "--all-namespaces", OURS, "-oname").stdout == ""


def await_gone(release):
    wait_until(lambda: all(pod.gone for pod in release.history("reconciler")), "the reconcilers to end", 60)


def test_a_certificate_of_the_users_own_and_a_failing_helm_test(plane):
    authority, pair = self_issued([f"veneer-webhook.{NAMESPACE}.svc"], lifetime=30 * 86_400)
    key = pair.key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    create_namespace(plane)
    plane.apply(secret("mine", **{"tls.crt": pem(pair.certificate), "tls.key": key}))
    tls = {"mode": "secret", "secret": {"name": "mine", "caBundle": pem(authority.certificate).decode()}}
    with Release(
        plane, {"tls": tls, "webhook": {"replicas": 1}, "reconciler": {"enabled": False}}
    ) as release:
        create(plane, pool("web", *GUARDRAILS))
        assert release.test().returncode == 0

        plane.kubectl("delete", "mutatingwebhookconfiguration", "veneer-webhook")
        assert release.test().returncode != 0
        assert "Not registered: mutate.veneer.io" in release.history("doctor")[-1].logs()
        assert "doctor" not in plane.kubectl("get", "clusterrolebindings", OURS).stdout


def test_the_first_values_of_the_documented_roll_out_change_nothing(plane):
    page = (CHART.parent / "docs/install.md").read_text()
    values = merged(*map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)))
    del values["config"]["commitments"]  # Release puts a source on loopback
    with Release(plane, merged(values, {"webhook": {"replicas": 1}, "reconciler": {"replicas": 1}})):
        manifest = pool("web", "category In m", preferences={1: ARM})
        assert "[nitro]" in plane.apply(manifest).stderr
        assert len(plane.items(NODEPOOLS)[0]["spec"]["template"]["spec"]["requirements"]) == 1
        await_overlays(plane, ["pref-web-1"])
        assert "veneer.io/disabled" in [
            r["key"] for r in plane.items(NODEOVERLAYS)[0]["spec"]["requirements"]
        ]
