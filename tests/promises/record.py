"""Records what a release offers and stores, by running it: `python -m tests.promises.record COMMIT`.

The tests read the recording, so they need no git history. No private key is recorded.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from base64 import b64decode
from pathlib import Path

import yaml

from dev.cluster.control_plane import NODEOVERLAYS, NODEPOOLS, ControlPlane
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from tests.builders import nodeclaim, pool
from tests.promises import observe, running
from tests.promises.observe import FIRST, RELEASED
from tests.reconciling import Rig, veneer
from tests.releases import template

_RELEASE = sys.argv[1]
_FOLDER = RELEASED / _RELEASE
_EAGER = {"computeSavingsPlan": {"minBelowThresholdDuration": "0"}}
_ARM = {1: "kubernetes.io/arch=arm64 adjust=-20%"}
_POOLS = [pool("web", "capacity In on-demand", preferences=_ARM), pool("spot", "capacity In spot")]
_CLAIMS = [nodeclaim(f"node-{zone}", "c5.large", "spot", f"us-west-2{zone}") for zone in "ab"]
_ON = {"enabled": True}
_CHART = {"config": {"aws": {"accountId": "123456789012", "region": "us-west-2"}}}
_INSTALLS = {
    "default": _CHART,
    "monitored": _CHART | dict.fromkeys(("networkPolicy", "serviceMonitor", "alerts", "dashboard"), _ON),
    "cert-manager": _CHART | {"tls": {"mode": "cert-manager"}},
    "webhook only": {"reconciler": {"enabled": False}},
}


def _everything():
    scrape = Scrape().compute(400, 120).plan("m5", 10, 5).reserved("r5.large", 4, "us-west-2a")
    return scrape.instances(1, "r5.large", "reserved_instance").instances(1, "m5.large", "spot", 0.03)


def _m5(remaining):
    return Scrape().plan("m5", 10, remaining).instances(1, "c5.large", "spot", 0.03)


def _count(number):
    return lambda overlays: len(overlays) == number


def _annotated(key):
    return lambda overlays: any(key in each["metadata"]["annotations"] for each in overlays)


# The `overlays` settings, then each page that Lumina shows and what to wait for.
_STORIES = {
    "cautious": (_EAGER, [(_everything(), _count(5))]),
    "fill": (_EAGER | {"preset": "fill"}, [(_everything(), _count(5))]),
    "disabled": (_EAGER | {"disabled": True}, [(_everything(), _count(5))]),
    "use unknown": ({}, [(Scrape().reserved("r5.large", 4), _count(2))]),
    "held": (
        {},
        [(_m5(5), _count(2)), (_m5(5).aged(savings_plans=4000), _annotated("veneer.io/held-since"))],
    ),
    "damped": (
        {},
        [(_m5(5), _count(2)), (_m5(0), _count(1)), (_m5(1.2), _annotated("veneer.io/damped-zone"))],
    ),
}


def _save(name, value):
    text = yaml.safe_dump(json.loads(json.dumps(value)), sort_keys=False, width=110)
    (_FOLDER / f"{name}.yaml").write_text(f"# Recorded from {_RELEASE} by tests/promises/record.py.\n{text}")


def _kept(items):
    kept = ("name", "labels", "annotations", "ownerReferences")
    return [item | {"metadata": {k: v for k, v in item["metadata"].items() if k in kept}} for item in items]


def _claim(name, owner, instance_type):
    claim = nodeclaim(name, instance_type)
    claim["metadata"]["labels"]["karpenter.sh/nodepool"] = owner
    return claim


def _cover_stories(plane, folder):
    """Format version 2: cover pools in each of their states, a pause, and a settled overlay."""
    parent = pool("web", "family In m5 m6a", preferences=_ARM)
    parent["metadata"]["annotations"]["veneer.io/cover-cpu"] = "400"
    looping = pool("loop", "capacity In on-demand", "family In m5 m6a")
    looping["spec"]["disruption"] = {"consolidateAfter": "30s"}
    others = [parent, _claim("covered", "web--2-m5", "m5.xlarge")]
    settings, stories = {"cover": {"enabled": True}}, {}

    def page(remaining=1.75):
        return Scrape().plan("m5", 2, remaining).instances(1, "m5.xlarge", "ec2_instance_savings_plan", 0.25)

    def note(name, scrape, text):
        def stored():
            covers = [each for each in plane.items(NODEPOOLS) if "--" in each["metadata"]["name"]]
            return {"overlays": _kept(plane.items(NODEOVERLAYS)), "pools": _kept(covers)}

        lumina.show(scrape)
        wait_until(lambda: text in json.dumps(stored()), name, 60)
        rig.passes(8)
        stories[name] = {
            "settings": settings,
            "others": others,
            "lumina": str(scrape).splitlines(),
            **stored(),
        }

    plane.reset()
    plane.apply(*others)
    with Lumina() as lumina, Prometheus(folder, [lumina.port]) as prometheus, Rig(plane, folder) as rig:
        lumina.show(page())
        rig.start(prometheus=prometheus, **settings)
        note("active", page(), "cover-discount")
        metrics = running.reconciler_metrics(rig.reconciler)
        veneer("pause", "--kubeconfig", plane.kubeconfig)
        note("paused", page(), "veneer-pause")
        veneer("resume", "--kubeconfig", plane.kubeconfig)
        note("held", page().aged(savings_plans=4000), "veneer.io/held-since")
        note("shedding", Scrape(), "veneer.io/shedding-since")
        rig.reconciler.stop()

        plane.reset()
        nodes = [_claim(f"m5-{n}", "loop", "m5.xlarge") for n in range(9)]
        plane.apply(looping, *nodes)
        settings, others = {}, [looping, *nodes[1:], _claim("m6a", "loop", "m6a.xlarge")]
        lumina.show(page().aged(ec2_instances=0))  # so that the nodes are no news to it
        rig.start(prometheus=prometheus)
        rig.expect("cost-aware-ec2-sp-m5-us-west-2")
        full = Scrape().plan("m5", 2, 0).instances(8, "m5.xlarge", "ec2_instance_savings_plan", 0.25)
        lumina.show(full.aged(ec2_instances=0))
        rig.expect()
        time.sleep(1)
        why = {"type": "DisruptionReason", "status": "True", "reason": "Underutilized", "message": ""}
        why["lastTransitionTime"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
        status = {"status": {"conditions": [why]}}
        plane.api.call("PATCH", "/apis/karpenter.sh/v1/nodeclaims/m5-0/status", status)
        plane.apply(others[-1])
        note("settled", full, "veneer.io/settled")
    return stories, metrics


def _story(plane, folder, settings, steps):
    plane.reset()
    plane.apply(*_POOLS, *_CLAIMS)
    with Lumina() as lumina, Prometheus(folder, [lumina.port]) as prometheus, Rig(plane, folder) as rig:
        lumina.show(steps[0][0])
        reconciler = rig.start(prometheus=prometheus, overlays=settings)
        for scrape, reached in steps:
            lumina.show(scrape)
            wait_until(lambda reached=reached: reached(plane.items(NODEOVERLAYS)), str(scrape), 60)
        rig.passes()
        overlays, metrics = plane.items(NODEOVERLAYS), running.reconciler_metrics(reconciler)
    stored = {"settings": settings, "others": _POOLS + _CLAIMS, "lumina": str(scrape).splitlines()}
    return stored | {"overlays": _kept(overlays)}, metrics


def _record(root, scratch):
    shutil.rmtree(_FOLDER, ignore_errors=True)
    shutil.copytree(root / "examples", _FOLDER / "examples")
    shutil.copy(root / "chart/values.yaml", _FOLDER)
    _save("types", observe.types())
    _save("denied", pool("denied", "type In t2.small m5.large", preferences={1: "nonsense"}))
    _save("modules", {name: " ".join(names) for name, names in observe.modules(root).items()})
    _save("flags", observe.flags())
    _save("settings", {preset: observe.settings(preset) for preset in ("cautious", "fill")})
    _save("variables", observe.variables())
    schema = json.loads((root / "chart/values.schema.json").read_text())
    installs = {
        name: {"values": values, "objects": observe.objects(template(json.dumps(values)).stdout)}
        for name, values in _INSTALLS.items()
    }
    _save("chart", {"values": list(observe.chart_values(schema)), "installs": installs})
    with contextlib.chdir(_FOLDER / "examples"):
        _save("json", observe.json_fields())
        _save("library", {"signatures": observe.signatures(), "results": observe.library_results()})
        if _RELEASE == FIRST:
            from tests.promises.programs import PROGRAMS  # the second release can't import them

            _save("programs", {program.__name__: program() for program in PROGRAMS})
    _save("webhook", running.webhook_answers(scratch))
    with ControlPlane(scratch / "plane") as plane:
        told = {name: story for name, story in _STORIES.items() if name != "damped" or _RELEASE == FIRST}
        stories = {name: _story(plane, scratch / name, *story) for name, story in told.items()}
        _save("overlays", {name: stored for name, (stored, _) in stories.items()})
        _save("metrics", stories["cautious"][1])
        if _RELEASE != FIRST:
            covers, metrics = _cover_stories(plane, scratch / "covers")
            _save("covers", {"stories": covers, "metrics": metrics})
        running.create_tls_objects(plane)
        running.issue(plane, scratch)
        data = plane.api.get(running.SECRET, "ca")["data"]
    [certificate] = [b64decode(text).decode() for name, text in data.items() if name.endswith(".crt")]
    _save("secret", {"format": observe.secret_format(data), "certificate": certificate.splitlines()})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[2:] == ["unpacked"]:
            _record(Path.cwd(), Path(folder))
        else:
            archive = subprocess.run(["git", "archive", _RELEASE], check=True, stdout=subprocess.PIPE)
            unpack = ["tar", "-x", "-C", folder, "--exclude=tests/promises"]  # today's recorder runs
            subprocess.run(unpack, input=archive.stdout, check=True)
            # The release comes first on the path, for this process and for those that it starts.
            clean = {
                key: value for key, value in os.environ.items() if not key.startswith(("VENEER_", "AWS_"))
            }
            env = clean | {"PYTHONPATH": f"{folder}{os.pathsep}{Path.cwd()}"}
            subprocess.run(
                [sys.executable, "-m", __spec__.name, _RELEASE, "unpacked"],
                cwd=folder,
                env=env,
                check=True,
            )
