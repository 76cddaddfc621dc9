"""`make bench-cost` and `make bench-worlds`"""

import contextlib
import fnmatch
import math
import shutil
import signal
import sys
import time
from pathlib import Path

import click

from dev.cluster.processes import Process
from dev.karpenter_bench import record
from dev.karpenter_bench.chart import chart
from dev.karpenter_bench.isolation import isolated
from dev.karpenter_bench.report import Results
from dev.karpenter_bench.scenarios import SCENARIOS
from dev.karpenter_bench.story import story
from veneer.errors import UnavailableError

_RUNS = [f"{name}-{n}" for name, scenario in SCENARIOS.items() for n in range(1, scenario.runs + 1)]
_STARTING_AT_ONCE = 3  # starting takes far more CPU than running


@click.command(epilog=f"\b\nScenarios:\n{chr(10).join(SCENARIOS)}")
@click.argument("patterns", nargs=-1)
@click.option("--out", type=click.Path(path_type=Path), default="build/bench-cost", show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=10, show_default=True, help="Runs side by side.")
@click.option("--minutes", type=click.FloatRange(0), default=math.inf, help="Cut each run or record short.")
@click.option("--report", "action", flag_value="report", help="Run nothing: give the figures of the records.")
@click.option("--story", "action", flag_value="story", help="Run nothing: list what happened in these runs.")
@click.option("--chart", "action", flag_value="chart", help="Run nothing: draw these runs, as SVG.")
def main(patterns: tuple[str, ...], out: Path, jobs: int, minutes: float, action: str | None) -> None:
    """Play the runs that match PATTERNS, such as 'busy.*'. Then give the figures of all in --out.

    A run is a scenario and a number, such as busy.move-2. Name one to repeat a scenario more often.
    """
    names = _matching(patterns) if patterns else [name for name in _RUNS if not name.startswith("world.")]
    recorded = [out / name for name in names if record.has(out / name, "start")]
    if action == "story":
        for run in recorded:
            click.echo("\n".join([run.name, *story(run)]))
        return
    if action == "chart":
        if not recorded:
            raise click.ClickException(f"{out} has no record of these runs.")
        click.echo(chart(recorded))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failed = [] if action else _play(names, out.resolve(), jobs, minutes)
    except UnavailableError as error:
        raise click.ClickException(str(error)) from error
    results = Results(out, minutes)
    click.echo("\n".join([*results.scenarios(), *results.savings(), *results.worlds()]))
    if failed:
        raise click.ClickException("\n".join(f"{run.name} failed:\n{run.tail()}" for run in failed))


def _matching(patterns: tuple[str, ...]) -> list[str]:
    names = []
    for pattern in patterns:
        scenario, _, number = pattern.rpartition("-")
        if number.isdigit():
            found = [f"{name}-{number}" for name in fnmatch.filter(SCENARIOS, scenario)]
        else:
            found = fnmatch.filter(_RUNS, f"{pattern}-[0-9]")
        if not found:
            raise click.UsageError(f"No run matches {pattern}. --help lists the scenarios.")
        names += found
    return list(dict.fromkeys(names))


def _play(names: list[str], out: Path, jobs: int, minutes: float) -> list[Process]:
    """Returns the runs that failed."""
    runs: list[Process] = []

    def has_room() -> bool:
        live = [run for run in runs if run.running]
        starting = [run for run in live if not record.has(out / run.name, "placed")]
        return len(live) < jobs and len(starting) < _STARTING_AT_ONCE

    with contextlib.ExitStack() as running:
        for name in names:
            scenario = name.rpartition("-")[0]
            length = SCENARIOS[scenario].cut(minutes).minutes
            command = isolated(sys.executable, "-m", "dev.karpenter_bench.run", scenario, out / name, length)
            while not has_room():
                time.sleep(2)
            shutil.rmtree(out / name, ignore_errors=True)
            click.echo(f"{time.strftime('%T')} {name}: {length:g} minutes", err=True)
            runs.append(running.enter_context(Process(name, command, out / name)))
        while any(run.running for run in runs):
            time.sleep(2)
    return [run for run in runs if run.exit_code]


if __name__ == "__main__":
    main()
