"""`veneer explain`: what Karpenter would launch, and why."""

import json
import sys
from collections.abc import Callable, Iterator
from typing import TypeVar

import click

from veneer.cli.explain import report
from veneer.cli.explain.objects import Objects
from veneer.cli.explain.price_sources import price_list
from veneer.cli.explain.surroundings import neighbours_of, storage_for
from veneer.cli.explain.workloads import pool_specs, workloads_in
from veneer.cli.inputs import Inputs, cluster_flag, connect, gather, metrics_option, settings
from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.paths import reading_options
from veneer.errors import InputError
from veneer.explain import notes
from veneer.explain.answer import answer
from veneer.karpenter.quantities import CPU, MEMORY, typed_cpu, typed_memory
from veneer.repository.manifests import no_nodepool
from veneer.repository.reading import Reading
from veneer.savings.commitments.usage import Kind
from veneer.savings.steering.records import is_record
from veneer.scheduling.launch import Model
from veneer.scheduling.selector import parse_selector, parse_toleration
from veneer.scheduling.workload import MAX_PODS, Workload

T = TypeVar("T")


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--cpu", metavar="Q", help="One pod's CPU request, such as 500m or 2.")
@click.option("--memory", metavar="Q", help="One pod's memory request, such as 4Gi.")
@click.option(
    "--replicas", type=click.IntRange(1, MAX_PODS), metavar="N", help="Default: 1, or each manifest's own."
)
@click.option(
    "--selector", "selectors", metavar="KEY=VALUE", multiple=True, help="A node label that the pods need."
)
@click.option(
    "--toleration",
    "tolerations",
    metavar="KEY[=VALUE][:EFFECT]",
    multiple=True,
    help="A taint that they tolerate.",
)
@click.option("--max-pods", type=click.IntRange(1), metavar="N", help="Default: each EC2NodeClass's maxPods.")
@click.option(
    "--prices", metavar="FILE", help="CSV with instance_type,capacity_type,price and optionally zone."
)
@reading_options
@metrics_option
@cluster_flag
@cluster_options
@config_option
@output_option("text", "json")
def explain(
    paths: tuple[str, ...],
    cpu: str | None,
    memory: str | None,
    replicas: int | None,
    selectors: tuple[str, ...],
    tolerations: tuple[str, ...],
    max_pods: int | None,
    prices: str | None,
    reading: Reading,
    metrics: str | None,
    live: bool,
    kubeconfig: str | None,
    context: str | None,
    config_path: str | None,
    output: str,
) -> None:
    """Show what Karpenter would launch for some pods, and why.

    PATHs hold NodePools, and may hold NodeOverlays, EC2NodeClasses, DaemonSets, LimitRanges, volumes
    and the workload. --cpu and --memory describe a workload instead. Exits 1 if nothing would launch.
    """
    if not paths and not live:
        raise InputError("no NodePools to choose from. Give a PATH that holds some, or --cluster.")
    amounts = {CPU: (typed_cpu, cpu), MEMORY: (typed_memory, memory)}
    requests = {name: _flag(name, read, text) for name, (read, text) in amounts.items() if text is not None}
    selector = tuple(r for text in selectors for r in _flag("selector", parse_selector, text))
    tolerated = tuple(_flag("toleration", parse_toleration, text) for text in tolerations)

    cluster = connect(kubeconfig, context) if live else None
    inputs = gather(settings(config_path, cluster), paths, metrics, cluster, reading=reading)
    if not inputs.observed.pools:
        raise no_nodepool(paths)
    remarks = list(_about_plan(inputs))
    in_files = workloads_in(inputs, cluster, [] if requests else remarks)
    workloads = [
        each._replace(
            replicas=replicas or each.replicas,
            selector=each.selector + selector,
            tolerations=each.tolerations + tolerated,
        )
        for each in ([Workload("the workload", requests)] if requests else in_files)
    ]
    _require_pods(workloads)

    if requests and in_files:
        remarks.append("The workloads in the files are left out, because --cpu or --memory describes one.")
    specs, daemons = pool_specs(inputs, cluster, max_pods, remarks)
    source, offered = price_list(inputs.config, inputs, prices, live, remarks)
    overlays = [overlay for overlay in inputs.overlays_afterwards if not is_record(overlay)]
    objects = Objects(inputs.documents, cluster, remarks)
    model = Model(specs, inputs.catalog, offered, daemons, neighbours=neighbours_of(workloads, objects))
    found, doubts = answer(model, workloads, storage_for(workloads, objects), overlays)
    said = [*notes.notes(found), *dict.fromkeys(remarks), *notes.caveats(found)]
    if output == "json":
        click.echo(json.dumps(report.as_json(found, source, said, doubts), indent=2))
    else:
        report.print_text(found, said, doubts)
    sys.exit(0 if found.first and not found.first.launch.unmet_min_values else 1)


def _flag(name: str, read: Callable[[str], T], text: str) -> T:
    try:
        return read(text.strip())
    except ValueError as error:
        raise InputError(f"--{name}: {error}.") from None


def _require_pods(workloads: list[Workload]) -> None:
    pods = sum(workload.replicas for workload in workloads)
    if not workloads:
        raise InputError("no workload. Give --cpu and --memory, or a PATH that holds a Pod or a Deployment.")
    if not 0 < pods <= MAX_PODS:
        raise InputError(
            f"the workloads have {pods:,} pods. Use --replicas to ask for 1 to {MAX_PODS:,} in all."
        )


def _about_plan(inputs: Inputs) -> Iterator[str]:
    for name, finding in inputs.denied.items():
        yield f"The webhook denies NodePool {name}, so as written it would launch nothing: {finding}"
    usage = inputs.observed.usage
    if usage is None:
        yield "Commitments were not read. That takes the aws settings, and --metrics or --cluster."
    else:
        doubts = (usage.doubt(kind, inputs.observed.now) for kind in Kind)
        if doubt := next(filter(None, doubts), None):
            yield f"Some commitments are unknown, so they get no new overlay: {doubt.rstrip('.')}."
    for problem in inputs.plan.problems:
        yield (
            f"{problem.subject.kind} {problem.subject.name}: {problem.message}"
            if problem.subject
            else problem.message
        )
