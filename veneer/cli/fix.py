"""`veneer fix`: the webhook's fix, written into the files."""

from collections import defaultdict
from collections.abc import Sequence

import click

from veneer.cli.options import cluster_options, config_option
from veneer.cli.paths import reading_options
from veneer.cli.progress import Progress
from veneer.cli.stored import look_up, report
from veneer.cli.verdicts import finish
from veneer.files.source import STDIN, STDIN_NAME, Source, SourceError
from veneer.repository.fixing import fixable, fixed_text
from veneer.repository.judging import Judge
from veneer.repository.manifests import no_nodepool
from veneer.repository.reading import Reading
from veneer.repository.replace import write_atomically
from veneer.repository.unified_diff import unified_diff
from veneer.repository.verdicts import Judged, is_fatal
from veneer.text import count, printable


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--diff", is_flag=True, help="Print the changes, and write nothing.")
@click.option("--cluster", is_flag=True, help="Name the running nodes that each fix would replace.")
@reading_options
@config_option
@cluster_options
def fix(
    paths: tuple[str, ...],
    diff: bool,
    cluster: bool,
    reading: Reading,
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Add the requirements that the webhook would add, and change no other line.

    With - as PATH, reads standard input and prints the result.
    """
    config, stored = look_up(cluster, config_path, kubeconfig, context)
    if (fixing := config.guardrails.fixing()) != config.guardrails:
        config = config.model_copy(update={"guardrails": fixing})
    judge = Judge(config, stored)
    with Progress() as progress:
        result = judge.files(paths, reading, updates=False, report=progress.show)
    by_file: dict[str, list[Judged]] = defaultdict(list)
    for pool in fixable(result, judge.policy.catalog, paths):
        by_file[pool.document.source.name if pool.document else ""].append(pool)
    fixed: list[Judged] = []
    for name, source in result.given.items():
        try:
            if name in by_file or name == STDIN_NAME:
                _write(source, by_file[name], diff)
                fixed += by_file[name]
        except SourceError as error:
            result.problems.append(error)
    # What was not written is in the errors, and must not be shown as added.
    done = set(map(id, fixed))
    shown = [pool for pool in result.pools if id(pool) in done or not pool.verdict.fixes]
    if shown:
        lines = [line for pool in shown if pool.verdict.findings for line in report(pool)]
        summary = _summary(result.pools, len(fixed), diff, cluster)
        click.echo("\n".join([*lines, summary]), err=diff or STDIN in paths)
    elif not any(map(is_fatal, result.problems)):
        result.problems.append(no_nodepool(paths))
    finish(result.problems, failed=any(pool.verdict.errors for pool in result.pools))


def _write(source: Source, pools: Sequence[Judged], diff: bool) -> None:
    text = fixed_text(source, pools)
    if diff:
        bom = "\ufeff" if source.bom else ""
        click.echo(unified_diff(printable(source.name), bom + source.text, bom + text).encode(), nl=False)
    elif source.name == STDIN_NAME:
        click.echo(source.encode(text), nl=False)
    else:
        write_atomically(source.name, source.encode(text))


def _summary(pools: Sequence[Judged], fixed: int, diff: bool, cluster: bool) -> str:
    denied = sum(bool(pool.verdict.errors) for pool in pools)
    tally = f"{fixed:,} {'to fix' if diff else 'fixed'}, {denied:,} still denied"
    caution = " Applying a fix replaces any running nodes that it rules out: --cluster names them."
    return f"{count(len(pools), 'NodePool')}: {tally}.{caution if fixed and not cluster else ''}"
