"""Looks at several clusters side by side. One that can't be reached doesn't hide the others."""

import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

import click

from veneer.cli.options import kubeconfig_option, output_option
from veneer.cli.render import Cell, print_table, styled
from veneer.clients.kubernetes import Cluster, context_names
from veneer.errors import VeneerError
from veneer.karpenter.fields import Json

F = TypeVar("F", bound=Callable[..., object])
_SIDE_BY_SIDE = 16


class Report(Protocol):
    @property
    def healthy(self) -> bool: ...

    @property
    def summary(self) -> str: ...

    def as_json(self) -> Json: ...

    def show(self) -> None: ...


def fleet_options(command: F) -> F:
    several = click.option(
        "--context", "contexts", metavar="NAME", multiple=True, help="Repeat it for several."
    )
    every = click.option("--all-contexts", is_flag=True, help="Every context of the kubeconfig.")
    return kubeconfig_option(several(every(output_option("table", "json")(command))))


def report_on(
    examine: Callable[[Cluster], Report],
    kubeconfig: str | None,
    contexts: Sequence[str],
    all_contexts: bool,
    output: str,
) -> None:
    """One cluster in full, or a line for each of several. Exits 1 unless all are healthy."""
    if all_contexts and contexts:
        raise click.UsageError("Give --context or --all-contexts, not both.")
    names = context_names(kubeconfig) if all_contexts else list(dict.fromkeys(contexts))
    if len(names) < 2 and not all_contexts:
        report = examine(Cluster(kubeconfig, names[0] if names else None))
        if output == "json":
            click.echo(json.dumps({"healthy": report.healthy, **report.as_json()}, indent=2))
        else:
            report.show()
        sys.exit(0 if report.healthy else 1)

    def outcome(name: str) -> Json:
        try:
            report = examine(Cluster(kubeconfig, name))
        except VeneerError as error:
            return {"context": name, "healthy": False, "summary": str(error), "error": str(error)}
        return {"context": name, "healthy": report.healthy, "summary": report.summary, **report.as_json()}

    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        outcomes = list(threads.map(outcome, names))
    if output == "json":
        click.echo(json.dumps({"clusters": outcomes}, indent=2))
    else:
        print_table(
            "", ["CONTEXT", "STATUS", "SUMMARY"], ([o["context"], _status(o), o["summary"]] for o in outcomes)
        )
    sys.exit(0 if all(each["healthy"] for each in outcomes) else 1)


def _status(outcome: Json) -> Cell:
    if outcome["healthy"]:
        return styled("ok", "green")
    return styled("not read" if "error" in outcome else "unhealthy", "bold red")
