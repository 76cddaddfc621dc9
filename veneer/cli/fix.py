"""`veneer fix`: the webhook's fix, written into the files."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import click

from veneer.cli.judging import Judge, Judgement, exclude_option
from veneer.cli.options import cluster_options, config_option
from veneer.cli.stored import look_up, report
from veneer.cli.verdicts import Judged, finish, is_fatal
from veneer.files.source import STDIN, STDIN_NAME, Source, SourceError
from veneer.karpenter.catalog import Catalog
from veneer.karpenter.fields import SchemaError
from veneer.karpenter.nodepool import REQUIREMENTS_PATH, parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.repository.found import Found
from veneer.repository.manifests import no_nodepool
from veneer.repository.replace import write_atomically
from veneer.repository.rewrite import with_fixes
from veneer.repository.unified_diff import unified_diff
from veneer.text import count, printable, quote


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--diff", is_flag=True, help="Print the changes, and write nothing.")
@click.option("--cluster", is_flag=True, help="Name the running nodes that each fix would replace.")
@exclude_option
@config_option
@cluster_options
def fix(
    paths: tuple[str, ...],
    diff: bool,
    cluster: bool,
    exclude: tuple[str, ...],
    config_path: str | None,
    kubeconfig: str | None,
    context: str | None,
) -> None:
    """Add the requirements that the webhook would add, and change no other line.

    With - as PATH, reads standard input and prints the result.
    """
    config, stored = look_up(cluster, config_path, kubeconfig, context)
    judge = Judge(config.model_copy(update={"guardrails": config.guardrails.fixing()}), stored)
    result = judge.files(paths, exclude, updates=False)
    by_file: dict[str, list[Judged]] = defaultdict(list)
    for pool in _fixable(result, judge.policy.catalog):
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


def _fixable(result: Judgement, catalog: Catalog) -> Iterator[Judged]:
    """The pools whose fixes can be written. Each other one that needs a fix adds a problem."""
    by_definition: dict[object, list[Judged]] = defaultdict(list)
    for pool in result.pools:
        if home := pool.document:
            by_definition[home.source.name, home.source.offset, home.node.start_mark.index].append(pool)
    siblings = {id(pool): group for group in by_definition.values() for pool in group}
    for pool in result.pools:
        if not (pool.found and (fixes := pool.verdict.fixes)):
            continue
        obstacle = pool.found.why_not_fixable() or _conflict(pool, siblings[id(pool)], catalog)
        if not obstacle and pool.found.place.file not in result.given:
            obstacle = "its file is not among the PATHs"
        if obstacle:
            added = " and ".join(each.as_yaml() for each in fixes)
            problem = f"NodePool {quote(pool.name)} is not fixed: {obstacle}. Add {added} yourself."
            result.problems.append(SourceError(pool.found.locate(REQUIREMENTS_PATH), problem))
        else:
            yield pool


def _conflict(pool: Judged, siblings: Sequence[Judged], catalog: Catalog) -> str | None:
    """A base's fix reaches every overlay, and one of them may be exempt, or ask for what it rules out."""
    for other in siblings:
        unwanted = [each for each in pool.verdict.fixes if each not in other.verdict.fixes]
        if unwanted and other.found and _narrows(unwanted, other.found, other.verdict.fixes, catalog):
            return f"it would also narrow {quote(other.name)} as {other.rendering} renders it"
    return None


def _narrows(added: list[Requirement], found: Found, own: tuple[Requirement, ...], catalog: Catalog) -> bool:
    if found.replaces_requirements:
        return False
    try:
        pool = parse_nodepool(found.value).with_requirements(own)
    except SchemaError:
        return True
    return bool(catalog.select(pool.provider, pool.requirements) & ~catalog.select(pool.provider, added))


def _write(source: Source, pools: Sequence[Judged], diff: bool) -> None:
    # Each overlay of a base asks for its fix again.
    wanted: dict[int, dict[Requirement, None]] = defaultdict(dict)
    homes = {id(pool.document): pool.document for pool in pools if pool.document}
    for pool in pools:
        wanted[id(pool.document)].update(dict.fromkeys(pool.verdict.fixes))
    text = with_fixes(source, [(home, list(wanted[key])) for key, home in homes.items()])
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
