"""No service account can do more than its job."""

import json

import pytest

from dev.cluster.release import NAMESPACE, Release
from tests.builders import pool
from tests.releases import create, render, rights

CONFIGURATIONS = [f"{kind}webhookconfigurations/veneer-webhook" for kind in ("mutating", "validating")]
LEASE = {"leases": {"create"}, "leases/veneer.nextdoor.com": {"get", "update"}}
RECONCILER = {
    "nodepools": {"list", "watch"},
    "nodeclaims": {"list", "watch"},
    "nodeoverlays": {"list", "watch", "create", "patch", "delete"},
}
WEBHOOK = {name: {"get", "update"} for name in CONFIGURATIONS}
CLEANUP = {"nodeoverlays": {"list", "delete"}}


@pytest.fixture(scope="module")
def plane(session_plane):
    session_plane.reset()
    create(session_plane, pool("web"))
    with Release(session_plane, {"webhook": {"replicas": 0}, "reconciler": {"replicas": 0}}):
        # Helm creates these only for the length of an uninstall.
        hook = [item for (kind, name), item in render().items() if name == "veneer-cleanup" and kind != "Job"]
        session_plane.apply(*hook)
        yield session_plane
        session_plane.kubectl("delete", "-f", "-", input="\n".join(map(json.dumps, hook)))


@pytest.mark.parametrize(
    ("account", "namespace", "expected"),
    [
        ("veneer-reconciler", NAMESPACE, RECONCILER | LEASE),
        ("veneer-reconciler", "default", RECONCILER | {"events": {"create"}}),
        ("veneer-reconciler", "kube-system", RECONCILER),
        ("veneer-webhook", NAMESPACE, WEBHOOK | {"secrets/veneer-ca": {"get", "update"}}),
        ("veneer-webhook", "kube-system", WEBHOOK),
        ("veneer-watch", NAMESPACE, {kind: {"list", "watch"} for kind in ("nodepools", "ec2nodeclasses")}),
        ("veneer-cleanup", NAMESPACE, CLEANUP | LEASE | {"deployments/scale/veneer-reconciler": {"patch"}}),
        ("veneer-cleanup", "kube-system", CLEANUP),
    ],
)
def test_an_account_has_exactly_these_rights(plane, account, namespace, expected):
    assert rights(plane, account, namespace) == expected


def test_calls_outside_the_job_are_forbidden(plane, report):
    attempts = {
        "veneer-reconciler": [
            "patch nodepool web --type=merge -p {}",
            "delete nodepool web",
            "get secret veneer-ca",
            "get secrets",
            "get lease another",
            "get validatingwebhookconfiguration veneer-webhook",
        ],
        "veneer-webhook": [
            "get nodepools",
            "get nodeoverlays",
            "get secret sh.helm.release.v1.veneer.v1",
            "create secret generic another",
            "get validatingwebhookconfiguration another",
            "delete validatingwebhookconfiguration veneer-webhook",
        ],
    }
    for account, commands in attempts.items():
        kubeconfig = plane.kubeconfig_for(NAMESPACE, account)
        for command in commands:
            result = plane.kubectl(*command.split(), f"--kubeconfig={kubeconfig}", check=False)
            assert f'forbidden: User "system:serviceaccount:veneer:{account}"' in result.stderr, command
    report(f"{sum(map(len, attempts.values()))} calls outside an account's job, all forbidden")
