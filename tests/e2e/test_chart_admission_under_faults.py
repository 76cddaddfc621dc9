"""Admission goes on through certificate renewal, CA rotation and restarts."""

import json
import signal
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPSConnection

from cryptography import x509

from dev.cluster.control_plane import NODEPOOLS
from dev.cluster.processes import wait_until
from dev.cluster.release import Release
from tests.builders import pool

CLIENTS = 32
ADMISSIONS = 5000
PAUSE = 0.25  # spreads them over the CA's rotation, and leaves the processor to the tests beside this one


def admit_until(stop, plane, outcomes):
    """Dry runs of a pool that passes only if both hooks answer: one fixes it, and the other checks that."""
    body = json.dumps(pool("web", "category In c m r"))
    headers = {"Authorization": f"Bearer {plane.token}", "Content-Type": "application/json"}
    context = ssl.create_default_context(cafile=plane.ca_file)
    with closing(HTTPSConnection("127.0.0.1", plane.port, context=context, timeout=60)) as connection:
        while not stop.wait(PAUSE):
            connection.request("POST", f"{NODEPOOLS}?dryRun=All", body, headers)
            response = connection.getresponse()
            text = response.read().decode()
            outcomes.append(None if response.status == 201 and "instance-hypervisor" in text else text)


def restart(pod):
    old = pod.process
    old.signal(signal.SIGTERM)
    wait_until(lambda: pod.process is not old and pod.ready, "the webhook to come back", 90)
    assert old.exit_code == 0


def test_no_admission_fails(plane, report):
    values = {"reconciler": {"enabled": False}, "tls": {"lifetime": "21s", "caLifetime": "54s"}}
    outcomes, served, stop = [], {}, threading.Event()

    def issuers(pod):
        text = ssl.get_server_certificate(("127.0.0.1", pod.ports["https"]), timeout=30)
        certificate = x509.load_pem_x509_certificate(text.encode())
        served.setdefault(pod, {})[certificate.serial_number] = certificate.issuer
        return list(served[pod].values())

    with Release(plane, values) as release, ThreadPoolExecutor(CLIENTS) as threads:
        first, second = pods = release.pods("webhook")
        clients = [threads.submit(admit_until, stop, plane, outcomes) for _ in range(CLIENTS)]
        try:
            wait_until(lambda: min([len(issuers(pod)) for pod in pods]) > 1, "a renewal on both pods", 90)
            restart(first)
            wait_until(
                lambda: min([len(set(issuers(pod))) for pod in pods]) > 1, "a new CA on both pods", 120
            )
            restart(second)  # the API server's new connections now meet only the new CA
            wait_until(lambda: len(outcomes) >= ADMISSIONS, f"{ADMISSIONS} admissions", 240)
        finally:
            stop.set()
        for client in clients:
            client.result()
        assert all(pod.passes("livenessProbe") and pod.passes("startupProbe") for pod in pods)

    failures = [text for text in outcomes if text]
    authorities = {issuer for certificates in served.values() for issuer in certificates.values()}
    report(
        f"{len(failures)} of {len(outcomes):,} admissions from {CLIENTS} clients failed, across "
        f"{sum(map(len, served.values()))} certificates, {len(authorities)} CAs and 2 restarts",
    )
    assert not failures, failures[:3]
