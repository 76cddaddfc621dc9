"""Runs the servers of whichever version is on the path, for the recorder and the tests alike."""

import json
import subprocess
import sys
from pathlib import Path

from certs.publisher import HOOKS, SECRETS
from dev.bench.admission.server import webhook
from dev.cluster.processes import direct_session, free_port
from tests.builders import pool
from tests.promises import observe

SECRET = SECRETS.within("default")


def page(url):
    with direct_session() as session:
        response = session.get(url, timeout=30)
    response.raise_for_status()
    return response.text


def reconciler_metrics(reconciler):
    for route in ("healthz", "readyz"):
        page(f"{reconciler.url}/{route}")
    return observe.metrics(page(f"{reconciler.url}/metrics"))


def webhook_answers(folder):
    """Each route's status, the fields of a fix and of a denial, and the metrics afterwards."""
    port, lines = free_port(), []
    with webhook(folder, "--metrics-bind-address", f"127.0.0.1:{port}") as server:
        lines += [f"{route} {server.ask(route).status}" for route in ("/healthz", "/readyz")]
        for route in ("/mutate", "/validate"):
            request = {"uid": "1", "operation": "CREATE", "object": pool()}
            request["kind"] = {"group": "karpenter.sh", "version": "v1", "kind": "NodePool"}
            review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
            fields = dict(observe.leaves(json.loads(server.ask(route, json.dumps(review).encode()).body)))
            prose = ("message", "warnings[]", "patch")
            lines += [
                f"{route} {path}" + f" {value}" * (not path.endswith(prose)) for path, value in fields.items()
            ]
        return lines + observe.metrics(page(f"http://127.0.0.1:{port}/metrics"))


def create_tls_objects(plane, data=None, bundle=""):
    client = {"url": "https://127.0.0.1:1/", "caBundle": bundle}
    hook = {"name": "check.veneer.io", "admissionReviewVersions": ["v1"], "sideEffects": "None"}
    plane.request("DELETE", SECRET.path("ca"))
    plane.api.create(SECRET, {"metadata": {"name": "ca"}, "data": data})
    for kind in HOOKS:
        plane.api.create(
            kind, {"metadata": {"name": "veneer"}, "webhooks": [hook | {"clientConfig": client}]}
        )


def issue(plane, folder):
    flags = [
        "--once",
        "--namespace=default",
        "--secret=ca",
        "--service=web",
        "--hooks=veneer",
        "--dir",
        folder,
    ]
    command = [Path(sys.executable).with_name("veneer-certs"), "--kubeconfig", plane.kubeconfig, *flags]
    subprocess.run(command, check=True, capture_output=True, timeout=90)
