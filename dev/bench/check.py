"""`veneer check` as a user runs it, in a new process each time. The first release takes turns with it."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import yaml

from dev.bench.report import Row
from dev.releases import FIRST, ROOT, unpack

EXAMPLE = ROOT / "examples" / "spot.yaml"
POOLS = 1200
ROUNDS = 5


def _pool(number: int) -> str:
    """No two are alike. A third each are allowed, fixed and denied."""
    pool = yaml.load(EXAMPLE.read_text(), yaml.CSafeLoader)
    pool["metadata"]["name"] = f"pool-{number}"
    pool["metadata"]["annotations"]["veneer.io/preference.3"] = (
        f"instance-memory>{number + 200_000} adjust=+5%"
    )
    requirements = pool["spec"]["template"]["spec"]["requirements"]
    requirements.insert(
        0, {"key": "karpenter.k8s.aws/instance-memory", "operator": "Gt", "values": [str(number)]}
    )
    if number % 3:
        requirements.pop()  # the size guardrail
    if number % 3 == 2:
        requirements.append(
            {"key": "karpenter.k8s.aws/instance-size", "operator": "In", "values": ["medium", "large"]}
        )
    return "---\n" + yaml.dump(pool, Dumper=yaml.CSafeDumper, sort_keys=False)


def _seconds(tree: Path, path: Path, pools: int) -> float:
    started = time.perf_counter()
    command = [str(Path(sys.executable).with_name("veneer")), "check", "-o", "json", str(path)]
    env = os.environ | {"PYTHONPATH": str(tree)}
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    elapsed = time.perf_counter() - started
    if done.stderr or len(json.loads(done.stdout)["nodePools"]) != pools:
        raise RuntimeError(f"veneer check did not judge all {pools} pools: {done.stderr}")
    return elapsed


def run() -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        stream, folder = Path(scratch, "all.yaml"), Path(scratch, "pools")
        texts = [_pool(number) for number in range(POOLS)]
        stream.write_text("".join(texts))
        folder.mkdir()
        for number, text in enumerate(texts):
            (folder / f"{number}.yaml").write_text(text)
        cases = [
            ("`veneer check` on one pool, start-up included", EXAMPLE, 1, 0.5),
            (f"`veneer check` on {POOLS:,} pools in one file", stream, POOLS, 3),
            (f"`veneer check` on {POOLS:,} pools, a file each", folder, POOLS, 3),
        ]
        trees = unpack(FIRST, Path(scratch)), ROOT
        for tree in trees:
            compileall.compile_dir(tree / "veneer", quiet=1)  # as an installer does
        return [_compared(trees, *case) for case in cases]


def _compared(trees: tuple[Path, Path], measure: str, path: Path, pools: int, target: float) -> Row:
    rounds = [[_seconds(tree, path, pools) for tree in trees] for _ in range(ROUNDS)]
    first, today = map(median, zip(*rounds, strict=True))
    result = f"{today:.2f} s, against {first:.2f} s in the first release"
    return Row(measure, result, f"under {target} s, and the first release's", today < min(target, first))
