"""`veneer-certs` against a real API server."""

import sys
import time
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from cryptography import x509

from certs import secret
from certs.folder import read_pair
from certs.issuing import expiry, names, new_authority, signed_by
from certs.publisher import HOOKS, SECRETS, Publisher
from certs.rotation import Authority, Lifetimes
from dev.cluster.processes import Process, wait_until
from tests import forking
from veneer.clients.kubernetes import Cluster

YEAR = 365 * 86_400
LIFETIMES = Lifetimes(YEAR / 4, YEAR)
OURS = SECRETS.within("default")


@pytest.fixture
def cluster(plane):
    """Holds an empty Secret, and hooks that match nothing."""
    plane.request("DELETE", OURS.path("ca"))
    plane.api.create(OURS, {"metadata": {"name": "ca"}})
    hook = {
        "name": "check.veneer.io",
        "admissionReviewVersions": ["v1"],
        "sideEffects": "None",
        "clientConfig": {"url": "https://127.0.0.1:1/"},
    }
    for kind in HOOKS:
        plane.api.create(kind, {"metadata": {"name": "veneer"}, "webhooks": [hook]})
    return plane.api


def command(plane, folder, *flags):
    argv = [Path(sys.executable).with_name("veneer-certs"), "--kubeconfig", plane.kubeconfig, "--dir", folder]
    return [
        *argv,
        "--namespace",
        "default",
        "--secret",
        "ca",
        "--service",
        "web",
        "--hooks",
        "veneer",
        *flags,
    ]


def once(plane, folder, *flags):
    return forking.run(*command(plane, folder, "--once", *flags))


def publish(cluster):
    return Publisher(cluster, "default", "ca", "veneer").publish(LIFETIMES)


def bundles(cluster):
    fields = [cluster.get(kind, "veneer")["webhooks"][0]["clientConfig"]["caBundle"] for kind in HOOKS]
    return [x509.load_pem_x509_certificates(b64decode(field)) for field in fields]


def trusted(cluster, pair):
    return all(any(signed_by(pair.certificate, ca) for ca in bundle) for bundle in bundles(cluster))


def versions(cluster):
    objects = [cluster.get(OURS, "ca"), *(cluster.get(kind, "veneer") for kind in HOOKS)]
    return [each["metadata"]["resourceVersion"] for each in objects]


def test_the_first_run_gives_a_trusted_pair_and_the_second_changes_nothing(plane, cluster, tmp_path):
    assert once(plane, tmp_path).returncode == 0
    pair, before = read_pair(tmp_path), versions(cluster)
    assert trusted(cluster, pair)
    assert names(pair.certificate) == ["web.default.svc"]
    assert (tmp_path / "tls.key").stat().st_mode & 0o007 == 0
    assert once(plane, tmp_path).returncode == 0
    assert (read_pair(tmp_path).certificate, versions(cluster)) == (pair.certificate, before)


def test_racing_replicas_agree_on_one_ca(cluster):
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(publish, [cluster] * 8))
    (only,) = {authority.certificate for result in results for authority in result}
    assert bundles(cluster) == [[only], [only]]


@pytest.mark.parametrize("reads", [1, 2, 3])
def test_a_replica_overtaken_after_any_read_publishes_no_stale_bundle(plane, cluster, reads):
    old = Authority(*new_authority(time.time() - YEAR / 2, YEAR))
    cluster.patch(OURS, "ca", {"data": secret.encode([old], {})})
    written = []

    class Overtaken(Cluster):
        count = 0

        def find(self, resource, name):
            found = super().find(resource, name)
            self.count += 1
            if self.count == reads:
                new = Authority(*new_authority(time.time(), YEAR))
                cluster.patch(OURS, "ca", {"data": secret.encode([new], {})})
                publish(cluster)
            return found

        def replace(self, resource, body):
            result = super().replace(resource, body)
            written.extend(map(len, bundles(cluster)))
            return result

    assert len(publish(Overtaken(plane.kubeconfig))) == 2
    assert set(written) <= {2}
    assert list(map(len, bundles(cluster))) == [2, 2]


@pytest.mark.parametrize("content", [b64encode(b"junk").decode(), None], ids=["corrupt", "emptied"])
def test_a_ruined_secret_is_replaced_and_running_pods_stay_trusted(plane, cluster, tmp_path, content):
    assert once(plane, tmp_path / "running").returncode == 0
    cluster.patch(OURS, "ca", {"data": dict.fromkeys(cluster.get(OURS, "ca")["data"], content)})
    assert once(plane, tmp_path / "new").returncode == 0
    running, new = read_pair(tmp_path / "running"), read_pair(tmp_path / "new")
    assert running.certificate.issuer != new.certificate.issuer
    assert trusted(cluster, running)
    assert trusted(cluster, new)
    assert secret.decode(cluster.get(OURS, "ca")["data"]).damaged == []


def test_two_sidecars_move_to_a_new_ca_together_and_drop_the_old(plane, cluster, tmp_path):
    flags = ("--lifetime", "6s", "--ca-lifetime", "12s")
    folders = [tmp_path / "a", tmp_path / "b"]
    with ExitStack() as stack:
        sidecars = [
            stack.enter_context(Process(f.name, command(plane, f, *flags), tmp_path)) for f in folders
        ]
        wait_until(lambda: all(map(read_pair, folders)), "the first pairs")
        first = bundles(cluster)[0][0]
        wait_until(lambda: all(first not in bundle for bundle in bundles(cluster)), "the first CA to go", 60)
        wait_until(lambda: all(trusted(cluster, read_pair(f)) for f in folders), "both pairs to be trusted")
        assert [sidecar.stop() for sidecar in sidecars] == [0, 0]


def test_the_sidecar_renews_through_an_outage_and_then_restores_a_wiped_bundle(plane, cluster, tmp_path):
    with Process("certs", command(plane, tmp_path, "--lifetime", "3s"), tmp_path) as sidecar:
        wait_until(lambda: read_pair(tmp_path), "the first pair")
        plane.stop_apiserver()
        beyond = time.time() + 4
        wait_until(lambda: (pair := read_pair(tmp_path)) and expiry(pair.certificate) > beyond, "a renewal")
        assert "Can't reach the Kubernetes API server" in sidecar.log.read_text()
        plane.start_apiserver()
        hook = cluster.get(HOOKS[0], "veneer")
        wanted = hook["webhooks"][0]["clientConfig"].pop("caBundle")
        cluster.replace(HOOKS[0], hook)
        wait_until(lambda: wanted in str(cluster.get(HOOKS[0], "veneer")), "the bundle to return")


def test_missing_hooks_are_warned_of_and_do_not_stop_a_pod(plane, cluster, tmp_path):
    result = once(plane, tmp_path, "--hooks", "absent")
    assert (result.returncode, "check --hooks" in result.stderr) == (0, True)
    assert read_pair(tmp_path)


def test_each_failure_is_one_line(plane, cluster, tmp_path):
    publish(cluster)
    (tmp_path / "file").touch()
    plane.request("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "powerless"}})
    for flags, code, reason in [
        (["--secret", "absent"], 1, 'Secret "absent" does not exist'),
        (["--kubeconfig", plane.kubeconfig_for("default", "powerless")], 1, "Grant it get and update"),
        (["--kubeconfig", plane.kubeconfig_for("default", "powerless", port=1)], 1, "Can't reach"),
        (["--dir", tmp_path / "file"], 2, "Check --dir"),
    ]:
        result = once(plane, tmp_path, *flags)
        (line,) = result.stderr.splitlines()
        assert (result.returncode, reason in line) == (code, True), line
