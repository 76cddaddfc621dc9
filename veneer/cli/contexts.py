"""Looks at several clusters side by side. One that can't be reached doesn't hide the others."""

import json
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

import click

from veneer.cli.inputs import connect
from veneer.cli.options import Duration, kubeconfig_option, output_option
from veneer.cli.render import Cell, print_table, styled
from veneer.errors import VeneerError
from veneer.karpenter.fields import Json
from veneer.times import format_duration

if TYPE_CHECKING:
    from veneer.clients.kubernetes import Cluster

F = TypeVar("F", bound=Callable[..., object])
T = TypeVar("T")
_SIDE_BY_SIDE = 16
_DEADLINE = 60  # seconds


class Report(Protocol):
    @property
    def healthy(self) -> bool: ...

    @property
    def summary(self) -> str: ...

    def as_json(self) -> Json: ...

    def show(self) -> None: ...


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What came of one context: a value, or a line that says why there is none."""

    context: str
    value: T | None = None
    error: str = ""


def context_options(command: F) -> F:
    """The command receives `kubeconfig`, `contexts` and `all_contexts`. `across` finds --timeout itself."""
    several = click.option(
        "--context", "contexts", metavar="NAME", multiple=True, help="Repeat it for several."
    )
    every = click.option("--all-contexts", is_flag=True, help="Every context of the kubeconfig.")
    timeout = click.option(
        "--timeout",
        type=Duration(least=1),
        default=f"{_DEADLINE}s",
        show_default=True,
        expose_value=False,
        callback=_keep_deadline,
        help="How long each of several contexts may take.",
    )
    return kubeconfig_option(several(every(timeout(command))))


def fleet_options(command: F) -> F:
    return context_options(output_option("table", "json")(command))


def _keep_deadline(context: click.Context, _: click.Parameter, seconds: float) -> None:
    context.meta[__name__] = seconds


def chosen_contexts(kubeconfig: str | None, contexts: Sequence[str], all_contexts: bool) -> list[str]:
    """Empty for the kubeconfig's current one."""
    if all_contexts and contexts:
        raise click.UsageError("Give --context or --all-contexts, not both.")
    if not all_contexts:
        return list(dict.fromkeys(contexts))
    from veneer.clients.kubernetes import context_names  # slow to import

    return context_names(kubeconfig)


def across(look: Callable[["Cluster"], T], kubeconfig: str | None, names: Sequence[str]) -> list[Outcome[T]]:
    """Calls `look` on each context, side by side. The outcomes are in the order of `names`."""
    command = click.get_current_context(silent=True)
    deadline = command.meta.get(__name__, _DEADLINE) if command else _DEADLINE

    def attempt(name: str) -> Outcome[T]:
        try:
            return Outcome(name, look(connect(kubeconfig, name)))
        except VeneerError as error:
            return Outcome(name, error=str(error))
        except Exception as error:  # noqa: BLE001 - a library's own message may quote a credential
            kind = type(error).__name__
            return Outcome(name, error=f"Its answer could not be used ({kind}). Try this context alone.")

    def in_time(name: str) -> Outcome[T]:
        # A login plugin that waits can't be interrupted. A daemon thread can be left behind.
        result = SimpleQueue[Outcome[T]]()
        threading.Thread(target=lambda: result.put(attempt(name)), daemon=True).start()
        try:
            return result.get(timeout=deadline)
        except Empty:
            cure = "Check whether its login waits for you, or raise --timeout."
            return Outcome(name, error=f"No answer within {format_duration(deadline)}. {cure}")

    with ThreadPoolExecutor(_SIDE_BY_SIDE) as threads:
        return list(threads.map(in_time, names))


def report_on(
    examine: Callable[["Cluster"], Report],
    kubeconfig: str | None,
    contexts: Sequence[str],
    all_contexts: bool,
    output: str,
) -> None:
    """One cluster in full, or a line for each of several. Exits 1 unless all are healthy."""
    names = chosen_contexts(kubeconfig, contexts, all_contexts)
    if len(names) < 2 and not all_contexts:
        report = examine(connect(kubeconfig, names[0] if names else None))
        if output == "json":
            click.echo(json.dumps({"healthy": report.healthy, **report.as_json()}, indent=2))
        else:
            report.show()
        sys.exit(0 if report.healthy else 1)

    outcomes = [_as_json(each) for each in across(examine, kubeconfig, names)]
    if output == "json":
        click.echo(json.dumps({"clusters": outcomes}, indent=2))
    else:
        print_table(
            "", ["CONTEXT", "STATUS", "SUMMARY"], ([o["context"], _status(o), o["summary"]] for o in outcomes)
        )
    sys.exit(0 if all(each["healthy"] for each in outcomes) else 1)


def _as_json(outcome: Outcome[Report]) -> Json:
    name, report = outcome.context, outcome.value
    if report is None:
        return {"context": name, "healthy": False, "summary": outcome.error, "error": outcome.error}
    return {"context": name, "healthy": report.healthy, "summary": report.summary, **report.as_json()}


def _status(outcome: Json) -> Cell:
    if outcome["healthy"]:
        return styled("ok", "green")
    return styled("not read" if "error" in outcome else "unhealthy", "bold red")
