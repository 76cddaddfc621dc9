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
from base64 import b64decode
from pathlib import Path

import yaml

from dev.cluster.control_plane import NODEOVERLAYS, ControlPlane
from dev.cluster.lumina import Lumina, Scrape
from dev.cluster.processes import wait_until
from dev.cluster.prometheus import Prometheus
from tests.builders import nodeclaim, pool
from tests.promises import observe, running
from tests.promises.observe import EXAMPLES, RELEASED
from tests.reconciling import Rig
from tests.releases import template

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
    (RELEASED / f"{name}.yaml").write_text(
        f"# Recorded from {sys.argv[1]} by tests/promises/record.py.\n{text}"
    )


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
    for overlay in overlays:
        kept = ("name", "labels", "annotations", "ownerReferences")
        overlay["metadata"] = {key: value for key, value in overlay["metadata"].items() if key in kept}
    stored = {"settings": settings, "others": _POOLS + _CLAIMS, "lumina": str(scrape).splitlines()}
    return stored | {"overlays": overlays}, metrics


def _record(root, scratch):
    shutil.rmtree(EXAMPLES, ignore_errors=True)
    shutil.copytree(root / "examples", EXAMPLES)
    shutil.copy(root / "chart/values.yaml", RELEASED)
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
    with contextlib.chdir(EXAMPLES):
        _save("json", observe.json_fields())
        _save("library", {"signatures": observe.signatures(), "results": observe.library_results()})
    _save("webhook", running.webhook_answers(scratch))
    with ControlPlane(scratch / "plane") as plane:
        stories = {name: _story(plane, scratch / name, *story) for name, story in _STORIES.items()}
        _save("overlays", {name: stored for name, (stored, _) in stories.items()})
        _save("metrics", stories["cautious"][1])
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
            archive = subprocess.run(["git", "archive", sys.argv[1]], check=True, stdout=subprocess.PIPE)
            subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
            # The release comes first on the path, for this process and for those that it starts.
            clean = {
                key: value for key, value in os.environ.items() if not key.startswith(("VENEER_", "AWS_"))
            }
            env = clean | {"PYTHONPATH": f"{folder}{os.pathsep}{Path.cwd()}"}
            subprocess.run(
                [sys.executable, "-m", __spec__.name, sys.argv[1], "unpacked"],
                cwd=folder,
                env=env,
                check=True,
            )
