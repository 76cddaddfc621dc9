"""`make bench-cost`"""

import contextlib
import fnmatch
import signal
import sys
import time
from pathlib import Path

import click

from dev.cluster.processes import Process
from dev.karpenter_bench import record, report
from dev.karpenter_bench.isolation import isolated
from dev.karpenter_bench.scenarios import SCENARIOS
from veneer.errors import UnavailableError

_RUNS = [f"{name}-{n}" for name, scenario in SCENARIOS.items() for n in range(1, scenario.runs + 1)]
_STARTING_AT_ONCE = 2  # starting takes far more CPU than running


@click.command(epilog=f"\b\nRuns:\n{chr(10).join(_RUNS)}")
@click.argument("patterns", nargs=-1)
@click.option("--out", type=click.Path(path_type=Path), default="build/bench-cost", show_default=True)
@click.option("--jobs", type=click.IntRange(1), default=10, show_default=True, help="Clusters side by side.")
@click.option("--report", "only_report", is_flag=True, help="Run nothing: give the figures of the records.")
@click.option("--story", is_flag=True, help="Run nothing: list what happened in these runs.")
def main(patterns: tuple[str, ...], out: Path, jobs: int, only_report: bool, story: bool) -> None:
    """Play the runs that match PATTERNS, such as 'busy.*', or all. Then give the figures of all in --out."""
    names = _matching(patterns or ("*",))
    if story:
        for name in names:
            if (out / name / record.FILE).exists():
                click.echo("\n".join([name, *report.story(out / name)]))
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        failed = [] if only_report else _play(names, out.resolve(), jobs)
    except UnavailableError as error:
        raise click.ClickException(str(error)) from error
    click.echo("\n".join(report.table(out)))
    if failed:
        raise click.ClickException("\n".join(f"{run.name} failed:\n{run.tail()}" for run in failed))


def _matching(patterns: tuple[str, ...]) -> list[str]:
    names = []
    for pattern in patterns:
        if not (found := fnmatch.filter(_RUNS, pattern) or fnmatch.filter(_RUNS, f"{pattern}-[0-9]")):
            raise click.UsageError(f"No run matches {pattern}. --help lists them.")
        names += found
    return list(dict.fromkeys(names))


def _play(names: list[str], out: Path, jobs: int) -> list[Process]:
    """Returns the runs that failed."""
    runs: list[Process] = []

    def has_room() -> bool:
        live = [run for run in runs if run.running]
        starting = [run for run in live if not record.started(out / run.name)]
        return len(live) < jobs and len(starting) < _STARTING_AT_ONCE

    with contextlib.ExitStack() as running:
        for name in names:
            scenario = name.rpartition("-")[0]
            command = isolated(sys.executable, "-m", "dev.karpenter_bench.run", scenario, out / name)
            while not has_room():
                time.sleep(2)
            for earlier in (out / name).glob("*"):
                earlier.unlink()
            click.echo(f"{time.strftime('%T')} {name}: {SCENARIOS[scenario].minutes} minutes", err=True)
            runs.append(running.enter_context(Process(name, command, out / name)))
        while any(run.running for run in runs):
            time.sleep(2)
    return [run for run in runs if run.exit_code]


if __name__ == "__main__":
    main()
