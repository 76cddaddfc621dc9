"""Run the benchmarks and print a Markdown table. Give them the machine to themselves."""

import os
import platform
from importlib import import_module

import click

BENCHMARKS = (
    "webhook",
    "apiserver",
    "memory",
    "worst",
    "check",
    "latency",
    "scale",
    "steady",
    "impact",
    "why",
    "billing",
    "sharing",
    "organization",
    "advise",
)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(BENCHMARKS))
def main(names: tuple[str, ...]) -> None:
    click.echo(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    click.echo("| Measure | Result | Target | |\n|---|---|---|---|")
    for name in names or BENCHMARKS:
        for row in import_module(f"dev.bench.{name}").run():
            click.echo(row)


if __name__ == "__main__":
    main()
