import re
import signal
import sys
from pathlib import Path

from dev.cluster.processes import Process, wait_until
from dev.cluster.release import CHART


def running_from(folder):
    """Every process of the demo names its folder on the command line."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [path] if str(folder).encode() in path.read_bytes() else []
        except OSError:
            continue
    return found


def demo(tmp_path, *flags):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    env = {"TMPDIR": str(scratch), "PYTHONPATH": str(CHART.parent)}
    return scratch, Process("demo", [sys.executable, "-m", "dev.demo", *flags], tmp_path, env)


def test_the_story_runs_and_stays_up_until_interrupted(tmp_path):
    scratch, process = demo(tmp_path, "--keep")
    with process:
        process.wait_until(lambda: "export PATH" in process.log.read_text(), timeout=240)
        output = process.log.read_text()
        story = [
            "denied the request",
            "web created",
            "pref-web-1",
            "$ veneer explain",
            "compute-sp-global",
            "98.0%",
            "web--2-m5",
            "Idle: about $",
        ]
        assert re.search(".*".join(map(re.escape, story)), output, re.DOTALL), output
        readme = (CHART.parent / "README.md").read_text()
        assert re.search(r"```console\n(.*?)```", readme, re.DOTALL)[1] in output
        assert Path(re.search(r"export KUBECONFIG=(\S+)", output)[1]).exists()
        assert running_from(scratch)
        process.signal(signal.SIGINT)
        assert process.wait() == 0
    assert running_from(scratch) == []
    assert list(scratch.iterdir()) == []


def test_nothing_outlives_a_demo_that_is_killed(tmp_path):
    scratch, process = demo(tmp_path)
    with process:
        process.wait_until(lambda: len(running_from(scratch)) >= 2)
        process.signal(signal.SIGKILL)
        wait_until(lambda: not running_from(scratch), "its children to end")
