"""The reconciler when the API server is slow, silent, restarting or wrongly set up."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from dev.cluster.processes import answers, direct_session, free_port, wait_until
from dev.cluster.proxy import Proxy
from tests.builders import pool
from veneer.clients import informer
from veneer.clients.informer import Informer
from veneer.clients.kubernetes import NODEPOOLS, ApiError, Cluster
from veneer.karpenter.nodepool import parse_nodepool


def kubeconfig_via(port, plane, folder, scheme="https"):
    config = yaml.safe_load(plane.kubeconfig.read_text())
    config["clusters"][0]["cluster"]["server"] = f"{scheme}://127.0.0.1:{port}"
    (path := folder / "kubeconfig").write_text(yaml.safe_dump(config))
    return path


@pytest.fixture
def watching():
    stop = threading.Event()

    def start(cluster, before_watch=lambda: None):
        pools = Informer(cluster, NODEPOOLS, parse_nodepool, lambda: None)
        pools.relist()
        before_watch()
        threading.Thread(target=pools.run, args=(stop,), daemon=True).start()
        return pools

    yield start
    stop.set()


def test_a_watch_survives_silence(plane, tmp_path, watching, monkeypatch):
    monkeypatch.setattr(informer, "WATCH_SECONDS", 1)
    with Proxy([plane.port]) as proxy:
        pools = watching(Cluster(kubeconfig_via(proxy.port, plane, tmp_path)))
        proxy.silence()
        plane.apply(pool("unheard"))
        wait_until(lambda: pools.error, "the silence to be noticed")
        proxy.resume()
        wait_until(lambda: "unheard" in pools.snapshot() and not pools.error, "the watch to recover")


def test_a_watch_that_a_proxy_answers_with_its_own_json_is_retried(plane, tmp_path, watching):
    added = pool("late")
    added["metadata"]["resourceVersion"] = "2"
    answers = [{"error": "upstream is away"}, {"type": "ADDED", "object": added}]

    class Gateway(BaseHTTPRequestHandler):
        def do_GET(self):
            listing = {"metadata": {"resourceVersion": "1"}, "items": []}
            body = (answers.pop(0) if answers else None) if "watch" in self.path else listing
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + (f"{json.dumps(body)}\n".encode() if body else b""))

    with ThreadingHTTPServer(("127.0.0.1", 0), Gateway) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        pools = watching(Cluster(kubeconfig_via(server.server_port, plane, tmp_path, "http")))
        wait_until(lambda: "late" in pools.snapshot(), "the next watch")
        server.shutdown()


def test_watches_survive_a_restart_and_410(rig, plane, watching):
    plane.apply(pool("before"))
    version = next(plane.api.pages(NODEPOOLS))["metadata"]["resourceVersion"]
    rig.start(reconcileInterval="1h")

    def fall_behind():
        plane.kubectl("delete", "nodepool", "before")
        plane.stop_apiserver()
        plane.start_apiserver()
        plane.apply(pool("after", preferences={1: "arch=arm64 adjust=-1%"}))
        with pytest.raises(ApiError) as refusal:
            list(plane.api.watch(NODEPOOLS, version, 5))
        assert refusal.value.status == 410

    pools = watching(plane.api, fall_behind)
    wait_until(lambda: set(pools.snapshot()) == {"after"}, "a new list")
    rig.expect("pref-after-1")


def test_it_is_alive_but_not_ready_until_the_first_list(rig, plane, tmp_path):
    port = free_port()
    reconciler = rig.start(kubeconfig=kubeconfig_via(port, plane, tmp_path), ready=False)
    reconciler.wait_until(lambda: answers(f"{reconciler.url}/healthz"))
    assert direct_session().get(f"{reconciler.url}/readyz").status_code == 503
    with Proxy([plane.port], port):
        reconciler.wait_until_ready()


def last_words(reconciler):
    code = reconciler.wait()
    [line] = reconciler.log.read_text().splitlines()
    return code, line


def test_a_wrong_set_up_gives_one_clear_line(rig, plane, tmp_path):
    unreachable = kubeconfig_via(free_port(), plane, tmp_path)
    code, line = last_words(rig.start("--once", kubeconfig=unreachable, ready=False))
    assert (code, "Can't reach the Kubernetes API server" in line, "Connection refused" in line) == (
        1,
        True,
        True,
    )
    code, line = last_words(rig.start(kubeconfig=tmp_path / "missing", ready=False))
    assert (code, "--kubeconfig" in line) == (2, True)
    code, line = last_words(rig.start(overlays={}, aws={"region": ""}, ready=False))
    assert (code, "VENEER_AWS_REGION" in line) == (2, True)
    code, line = last_words(rig.start(metricsBindAddress=f"127.0.0.1:{plane.port}", ready=False))
    assert (code, "Can't listen" in line) == (2, True)


def test_a_missing_crd_is_named_with_the_remedy(rig, plane):
    plane.kubectl("delete", "crd", "nodeoverlays.karpenter.sh")
    try:
        code, line = last_words(rig.start(ready=False))
    finally:
        plane.install_crds()
    assert (code, "NodeOverlay CRD is not installed" in line, "feature gate" in line) == (1, True, True)
