"""The standby takes over, and the API server's audit log shows that the two never both write."""

import base64
import itertools
import json
import signal
import threading
import time

import pytest

from dev.cluster.processes import wait_until
from dev.cluster.release import Release
from tests.builders import GUARDRAILS, pool
from tests.releases import annotate, create, leader, leads


@pytest.fixture(scope="module")
def release(session_plane):
    """Two reconcilers, and a preference that keeps changing, so that there is always a write to make."""
    session_plane.reset()
    create(session_plane, pool("web", *GUARDRAILS))
    stop = threading.Event()

    def churn():
        for percent in itertools.cycle(range(1, 100)):
            annotate(
                session_plane, "web", {"veneer.io/preference.1": f"instance-family=m7g adjust=-{percent}%"}
            )
            if stop.wait(0.2):
                return

    values = {"webhook": {"enabled": False}, "config": {"reconcileInterval": "1s", "leaseDuration": "8s"}}
    with Release(session_plane, values, proxied=True) as release:
        thread = threading.Thread(target=churn)
        thread.start()
        yield release
        stop.set()
        thread.join()


def credential(pod):
    token = json.loads(pod.kubeconfig.read_text())["users"][0]["user"]["token"]
    return "JTI=" + json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["jti"]


def writes(plane, pod, since):
    mine = [credential(pod)]
    events = plane.overlay_writes()[since:]
    return [
        e
        for e in events
        if e["user"].get("extra", {}).get("authentication.kubernetes.io/credential-id") == mine
    ]


def kill(pod):
    pod.restarts = False
    pod.process.signal(signal.SIGKILL)


FAULTS = {
    "frozen": (
        lambda pod: pod.process.signal(signal.SIGSTOP),
        lambda pod: pod.process.signal(signal.SIGCONT),
    ),
    "cut off": (lambda pod: pod.network.silence(), lambda pod: pod.network.resume()),
    "killed": (kill, None),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_standby_takes_over(release, fault, report):
    plane, (inflict, heal) = release.plane, FAULTS[fault]
    wait_until(lambda: sum(pod.ready for pod in release.pods("reconciler")) == 2, "two replicas", 60)
    old = leader(release)
    (new,) = (pod for pod in release.pods("reconciler") if pod is not old)
    since = len(plane.overlay_writes())
    wait_until(lambda: len(writes(plane, old, since)) >= 5, "the leader to write")

    inflict(old)
    started = time.monotonic()
    wait_until(lambda: writes(plane, new, since), "the standby to write", timeout=30)
    took = time.monotonic() - started
    if heal:
        heal(old)
        wait_until(lambda: not leads(old), "the old leader to know that it is no longer")
    so_far = len(writes(plane, new, since))
    wait_until(lambda: len(writes(plane, new, since)) >= so_far + 15, "the new leader to go on writing")

    before, after = writes(plane, old, since), writes(plane, new, since)
    old.terminate()  # the next case gets a fresh standby
    handover = min(event["requestReceivedTimestamp"] for event in after)
    late = [event for event in before if event["stageTimestamp"] >= handover]
    report(
        f"leader {fault}: the standby wrote after {took:.1f} s; {len(before)} writes by the old leader, "
        f"{len(after)} by the new, {len(late)} overlapping",
    )
    assert not late
