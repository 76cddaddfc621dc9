"""The three commands, inside the image, against a real API server."""

import json
import subprocess

import urllib3

from certs import secret
from certs.publisher import SECRETS
from certs.rotation import bundle
from dev.cluster.control_plane import ControlPlane
from dev.cluster.processes import Process, free_port
from dev.cluster.release import NAMESPACE, create_namespace
from tests.builders import pool, settings
from tests.releases import ARM, await_overlays, create


def run(*argv, **options):
    return subprocess.run(argv, capture_output=True, text=True, timeout=120, **options)


def test_it_is_unprivileged_and_read_only(inside):
    assert run(*inside, "id", "-u").stdout == "65532\n"
    assert "Read-only file system" in run(*inside, "touch", "/var/tmp/file").stderr


def test_its_environment_is_under_150_mb(inside, report):
    size = int(run(*inside, "du", "-sk", "/opt/veneer").stdout.split()[0]) * 1024
    report(f"the image's virtual environment takes {size / 1e6:.0f} MB")
    assert size < 150e6


def test_every_module_loads(inside):
    script = """import importlib, pkgutil, certs, veneer, webhook
for package in (certs, veneer, webhook):
    for module in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        if not module.name.endswith("__main__"):
            print(importlib.import_module(module.name).__name__)"""
    result = run(*inside, "python", "-c", script)
    assert result.returncode == 0, result.stderr
    assert "veneer.clients.kubernetes" in result.stdout.split()


def test_the_three_commands_do_their_jobs(inside, tmp, tmp_path):
    with ControlPlane(tmp_path) as plane:
        create_namespace(plane)
        plane.api.create(SECRETS.within(NAMESPACE), {"metadata": {"name": "ca"}})
        create(plane, pool("web", "category In m", preferences={1: ARM}))
        (tmp / "kubeconfig").write_text(plane.kubectl("config", "view", "--flatten").stdout)
        (tmp / "config.json").write_text(json.dumps(settings()))
        cluster = "--kubeconfig=/tmp/kubeconfig", "--config=/tmp/config.json"

        names = f"--namespace={NAMESPACE}", "--secret=ca", "--service=web", "--hooks=none", "--dir=/tmp"
        issued = run(*inside, "veneer-certs", "--once", *cluster, *names)
        assert issued.returncode == 0, issued.stderr

        with Process("reconciler", [*inside, "veneer", "reconciler", *cluster], tmp_path) as reconciler:
            await_overlays(plane, ["pref-web-1"])
            assert reconciler.stop() == 0

        ca = plane.api.get(SECRETS.within(NAMESPACE), "ca")["data"]
    (tmp_path / "ca.crt").write_bytes(bundle(secret.decode(ca)[0]))
    port = free_port()
    flags = f"--bind=127.0.0.1:{port}", "--tls-cert=/tmp/tls.crt", "--tls-key=/tmp/tls.key", "--drain=0"
    request = {"uid": "1", "operation": "CREATE", "object": pool("old", "family In m4")}
    request["kind"] = {"group": "karpenter.sh", "version": "v1", "kind": "NodePool"}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    trust = {"ca_certs": tmp_path / "ca.crt", "server_hostname": f"web.{NAMESPACE}.svc"}
    with (
        Process("webhook", [*inside, "veneer-webhook", *flags], tmp_path) as webhook,
        urllib3.HTTPSConnectionPool("127.0.0.1", port, **trust) as client,
    ):
        retries = urllib3.Retry(100, backoff_factor=0.1, backoff_max=0.5)
        answer = client.request("POST", "/validate", json=review, retries=retries).json()["response"]
        assert "[nitro]" in answer["status"]["message"]
        assert webhook.stop() == 0
