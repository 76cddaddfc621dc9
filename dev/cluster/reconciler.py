"""`veneer reconciler` as a local process, for tests and benchmarks that need no chart."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prometheus_client.parser import text_string_to_metric_families

from dev.cluster.lumina import ACCOUNT, REGION
from dev.cluster.processes import Process, answers, direct_session, free_port
from veneer.config.section import merged


class LocalReconciler(Process):
    def __init__(
        self,
        folder: Path,
        kubeconfig: Path,
        settings: Mapping[str, Any],
        *flags: str,
        env: Mapping[str, str] = {},
    ) -> None:
        port = free_port()
        self.url = f"http://127.0.0.1:{port}"
        base = {
            "prometheusUrl": "http://127.0.0.1:1",
            "metricsBindAddress": f"127.0.0.1:{port}",
            "healthProbeBindAddress": f"127.0.0.1:{port}",
            "aws": {"accountId": ACCOUNT, "region": REGION},
        }
        self.config = folder / f"reconciler-{port}.json"
        self.config.write_text(json.dumps(merged(base, dict(settings))))
        command = [Path(sys.executable).with_name("veneer"), "reconciler", "--config", self.config]
        super().__init__(f"reconciler-{port}", [*command, "--kubeconfig", kubeconfig, *flags], folder, env)

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: answers(f"{self.url}/readyz"))

    def metric(self, name: str, **labels: str) -> float:
        """The sum of the series that have these labels."""
        page = direct_session().get(f"{self.url}/metrics", timeout=30).text
        page = "\n".join(line for line in page.splitlines() if line.startswith(name))  # parsing is slow
        samples = (sample for family in text_string_to_metric_families(page) for sample in family.samples)
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())
