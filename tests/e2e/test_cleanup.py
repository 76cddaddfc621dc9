import os
import pty
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from dev.cluster.release import NAMESPACE, create_namespace
from tests.builders import overlay
from tests.releases import HASH, marked_node, notes_of, overlay_names, veneer
from veneer.clients.lease import CLEANUP, LEASE_NAME, Elector, stored_leases
from veneer.times import format_timestamp

ALL = {"ours-1", "ours-2", "theirs"}


@pytest.fixture(autouse=True)
def _overlays(plane):
    create_namespace(plane)
    managers = {"ours-1": "veneer", "ours-2": "veneer", "theirs": "Helm"}
    plane.apply(
        *(
            overlay(name, "family In m5", labels={"app.kubernetes.io/managed-by": by}, priceAdjustment="-7%")
            for name, by in managers.items()
        )
    )


def test_it_shows_and_deletes_only_our_overlays(plane):
    result = veneer(plane, "cleanup")
    assert result.returncode == 0
    assert all(word in result.stdout for word in ("ours-1", "ours-2", "-7%", "Deleted 2 overlays."))
    assert overlay_names(plane) == {"theirs"}


def test_a_dry_run_changes_nothing(plane):
    result = veneer(plane, "cleanup", "--dry-run", "--namespace", NAMESPACE, "--stop", "veneer-reconciler")
    assert "Would delete 2 overlays." in result.stdout
    assert overlay_names(plane) == ALL
    assert plane.items(f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases") == []


@pytest.mark.parametrize(
    ("flags", "typed", "left"),
    [([], "n", ALL), ([], "", ALL), ([], "y", {"theirs"}), (["--yes"], "n", {"theirs"})],
)
def test_on_a_terminal_it_asks_first(plane, flags, typed, left):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{typed}\n".encode())
    result = veneer(plane, "cleanup", *flags, stdin=os.ttyname(terminal))
    os.close(keyboard)
    os.close(terminal)
    assert result.returncode == (1 if left == ALL else 0)
    assert overlay_names(plane) == left


def test_it_refuses_while_a_lease_is_live_in_any_namespace(plane):
    assert Elector(plane.api, NAMESPACE).attempt()
    path = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/{LEASE_NAME}"
    plane.request("PATCH", path, {"spec": {"leaseDurationSeconds": 300}})
    for flags in ([], ["--namespace", NAMESPACE]):
        result = veneer(plane, "cleanup", "--yes", *flags)
        assert result.returncode == 1
        assert f"pass --namespace {NAMESPACE} --stop DEPLOYMENT" in result.stderr
    assert overlay_names(plane) == ALL

    plane.request("PATCH", path, {"spec": {"renewTime": format_timestamp(time.time() - 301, "microseconds")}})
    assert veneer(plane, "cleanup").returncode == 0


def test_it_refuses_as_soon_as_it_sees_the_lease_renewed(plane):
    stop = threading.Event()
    elector = Elector(plane.api, NAMESPACE, duration=50)
    assert elector.attempt()
    with ThreadPoolExecutor(1) as thread:
        thread.submit(elector.run, stop, lambda: None)
        try:
            result = veneer(plane, "cleanup")
        finally:
            stop.set()
    assert (result.returncode, elector.identity in result.stderr, overlay_names(plane)) == (1, True, ALL)


def test_it_waits_out_the_lease_of_a_reconciler_that_was_just_uninstalled(plane):
    assert Elector(plane.api, NAMESPACE, duration=6).attempt()
    assert veneer(plane, "cleanup").returncode == 0
    assert overlay_names(plane) == {"theirs"}


@pytest.mark.parametrize("flags", [[], ["--namespace", NAMESPACE, "--stop", "gone"]])
def test_the_lease_of_an_earlier_clean_up_is_no_obstacle(plane, flags):
    assert Elector(plane.api, NAMESPACE, duration=300, role=CLEANUP).attempt()
    assert veneer(plane, "cleanup", *flags).returncode == 0
    assert overlay_names(plane) == {"theirs"}


def test_covers_leaves_overlays_and_the_lease_alone_where_there_are_none(plane):
    result = veneer(plane, "cleanup", "--covers", "--namespace", NAMESPACE)
    assert (result.returncode, result.stdout, overlay_names(plane)) == (0, "There are no cover pools.\n", ALL)
    assert stored_leases(plane.api) == {}


def test_marks_takes_a_moves_mark_back_and_nothing_else(plane):
    marked_node(plane, "moving")
    assert veneer(plane, "cleanup", "--marks", "--dry-run").stdout == "Would take the mark off 1 NodeClaim.\n"
    assert veneer(plane, "cleanup", "--marks").stdout == "Took the mark off 1 NodeClaim.\n"
    assert (notes_of(plane, "moving"), overlay_names(plane)) == ({HASH: "true"}, ALL)


def test_a_refusal_fails_unless_told_not_to(plane):
    plane.request("POST", "/api/v1/namespaces/default/serviceaccounts", {"metadata": {"name": "powerless"}})
    powerless = SimpleNamespace(kubeconfig=plane.kubeconfig_for("default", "powerless"))
    results = [veneer(powerless, "cleanup", "--covers", *flags) for flags in ([], ["--no-fail"])]
    assert [(each.returncode, "forbidden" in each.stderr) for each in results] == [(1, True), (0, True)]


def test_stop_waits_for_the_lease_of_a_leader_that_never_released_it(plane):
    assert Elector(plane.api, NAMESPACE).attempt()
    path = f"/apis/coordination.k8s.io/v1/namespaces/{NAMESPACE}/leases/{LEASE_NAME}"
    before = plane.request("PATCH", path, {"spec": {"leaseDurationSeconds": 2}}).json()["spec"]
    assert veneer(plane, "cleanup", "--namespace", NAMESPACE, "--stop", "deployment/gone").returncode == 0
    assert plane.request("GET", path).json()["spec"]["holderIdentity"] not in ("", before["holderIdentity"])
    assert overlay_names(plane) == {"theirs"}


def test_a_missing_crd_does_not_block_an_uninstall(plane):
    plane.kubectl("delete", "crd", "nodeoverlays.karpenter.sh")
    result = veneer(plane, "cleanup", "--namespace", NAMESPACE, "--stop", "gone")
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "Deleted 0 overlays.")
