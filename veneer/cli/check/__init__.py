"""`veneer check`: the webhook's verdict, offline."""

import json
import sys
from collections import Counter
from collections.abc import Sequence

import click

from veneer.cli.check.sarif import sarif
from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.paths import reading_options
from veneer.cli.progress import Progress
from veneer.cli.stored import look_up, report
from veneer.cli.verdicts import finish
from veneer.files.source import STDIN, SourceError
from veneer.karpenter.fields import Json
from veneer.policy.findings import Finding
from veneer.policy.rules.launchable import launches_nothing
from veneer.repository.judging import Judge, Judgement
from veneer.repository.manifests import no_nodepool
from veneer.repository.reading import Reading
from veneer.repository.verdicts import Judged, is_fatal
from veneer.text import count

_SEVERITIES = ("error", "fix", "warning")


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH...|-]")
@click.option("--cluster", is_flag=True, help="Judge the stored pools; with PATHs, judge those as updates.")
@click.option("--strict", is_flag=True, help="Exit 1 if a pool needs a fix, or can launch nothing.")
@click.option(
    "--fail-on",
    type=click.Choice(_SEVERITIES),
    default="error",
    show_default=True,
    help="Exit 1 on a finding of this severity, or a worse one.",
)
@click.option("--allow-empty", is_flag=True, help="Accept input with no NodePool, even if it isn't YAML.")
@reading_options
@output_option("text", "json", "sarif")
@config_option
@cluster_options
def check(
    paths: tuple[str, ...],
    cluster: bool,
    strict: bool,
    fail_on: str,
    allow_empty: bool,
    reading: Reading,
    output: str,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Give the webhook's verdict on the NodePools in files, folders or standard input."""
    if not paths and not cluster:
        if sys.stdin.isatty():
            raise click.UsageError("Give a file or folder, pipe manifests in, or use --cluster.")
        paths = (STDIN,)
    judge = Judge(*look_up(cluster, config_path, kubeconfig, context))
    with Progress() as progress:
        result = judge.files(paths, reading, allow_empty, report=progress.show) if paths else judge.cluster()
    result = result._replace(pools=_distinct(result.pools), others=_distinct(result.others))
    judged, problems = result.pools + result.others, result.problems
    if not (result.pools or allow_empty or any(map(is_fatal, problems))):
        problems.append(no_nodepool(paths))

    failing = {*_SEVERITIES[: _SEVERITIES.index(fail_on) + 1], *(["fix"] if strict else [])}
    if output == "sarif":
        click.echo(json.dumps(sarif(judged, problems, strict="fix" in failing), indent=2))
    elif output == "json":
        click.echo(json.dumps(_as_json(result), indent=2))
    elif judged:
        click.echo("\n".join([*(line for each in judged for line in report(each)), _summary(result)]))
    findings = (finding for each in judged for finding in each.verdict.findings)
    met = any(each.severity in failing or (strict and launches_nothing(each)) for each in findings)
    finish(problems, failed=met or bool(problems and "warning" in failing))


def _distinct(judged: Sequence[Judged]) -> list[Judged]:
    """What many overlays or values files render alike is shown once."""
    first: dict[object, Judged] = {}
    for index, each in enumerate(judged):
        first.setdefault((each.place(), each.name, each.verdict) if each.rendering else index, each)
    return list(first.values())


def _as_json(result: Judgement) -> Json:
    return {
        "nodePools": [
            {
                "name": pool.name,
                **_origin(pool),
                "verdict": pool.verdict.outcome,
                "instanceTypes": pool.verdict.instance_types,
                "findings": [_finding(pool, finding) for finding in pool.verdict.findings],
                **_replaced(pool),
            }
            for pool in result.pools
        ],
        "others": [
            {
                "kind": other.kind,
                "name": other.name,
                **_origin(other),
                "findings": [_finding(other, finding) for finding in other.verdict.findings],
            }
            for other in result.others
        ],
        "unjudged": [
            {
                "source": str(each.place),
                "severity": "error" if each.fatal else "warning",
                "message": each.problem,
            }
            for each in result.problems
            if isinstance(each, SourceError)
        ],
    }


def _origin(judged: Judged) -> Json:
    return {"source": judged.place(), **({"renderedBy": judged.rendering} if judged.rendering else {})}


def _replaced(pool: Judged) -> Json:
    nodes = [{"nodeClaim": n.claim, "node": n.name, "instanceType": n.instance_type} for n in pool.replaces]
    return {"replaced": nodes} if nodes else {}


def _finding(judged: Judged, finding: Finding) -> Json:
    if not judged.found:
        return finding._asdict()
    file, line = judged.found.locate(finding.path)
    return finding._asdict() | {"line": line} | ({"file": file} if file != judged.found.place.file else {})


def _summary(result: Judgement) -> str:
    outcomes = Counter(pool.verdict.outcome for pool in result.pools)
    tally = f"{outcomes['allow']:,} allowed, {outcomes['fix']:,} to fix, {outcomes['deny']:,} denied"
    unjudged = sum(isinstance(problem, SourceError) for problem in result.problems)
    gaps = f" Not judged: {count(unjudged, 'place')}, named below." if unjudged else ""
    advice = " `veneer fix` writes the fixes into files." if outcomes["fix"] else ""
    return f"{count(len(result.pools), 'NodePool')}: {tally}.{advice}{gaps}"
