"""`veneer fix`: the webhook's fix, written into the files."""

import click

from veneer.cli.options import config_option
from veneer.cli.verdicts import Judged, finish, judge, pools_in
from veneer.config import Config
from veneer.config.guardrails import MinSize, Nitro
from veneer.errors import InputError
from veneer.files.catalog import load_catalog
from veneer.files.diff import unified_diff
from veneer.files.manifests import expand, no_nodepool
from veneer.files.rewrite import with_fixes, write_atomically
from veneer.files.settings import load_config
from veneer.files.source import STDIN, read_source
from veneer.policy.engine import Policy
from veneer.text import count, printable


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@click.option("--diff", is_flag=True, help="Print the changes, and write nothing.")
@config_option
def fix(paths: tuple[str, ...], diff: bool, config_path: str | None) -> None:
    """Add the requirements that the webhook would add, and change no other line.

    With - as PATH, reads standard input and prints the result.
    """
    config = load_config(config_path)
    policy = Policy(_fixing(config), load_catalog(config.catalog.extra_files))
    pools: list[Judged] = []
    errors: list[InputError] = []
    for file in expand(paths):
        try:
            pools += _fix_file(policy, file, diff, errors)
        except InputError as error:
            errors.append(error)
    if pools:
        report = [line for pool in pools if pool.verdict.findings for line in pool.lines()]
        click.echo("\n".join([*report, _summary(pools, diff)]), err=diff or STDIN in paths)
    elif not errors:
        errors.append(no_nodepool(paths))
    finish(errors, failed=any(pool.verdict.errors for pool in pools))


def _fixing(config: Config) -> Config:
    """Those who run the webhook in deny mode are the ones who need the fix in their files."""
    rules = config.guardrails
    fixing = {
        key: rule.model_copy(update={"mode": "fix"})
        for key, rule in rules
        if isinstance(rule, Nitro | MinSize) and rule.mode == "deny"
    }
    return config.model_copy(update={"guardrails": rules.model_copy(update=fixing)})


def _fix_file(policy: Policy, file: str, diff: bool, errors: list[InputError]) -> list[Judged]:
    source = read_source(file)
    pools = [judge(policy, found.value, {})._replace(document=found) for found in pools_in(source, errors)]
    fixes = [(pool.document, pool.verdict.fixes) for pool in pools if pool.document and pool.verdict.fixes]
    text = with_fixes(source, fixes) if fixes else source.text
    if diff:
        bom = "\ufeff" if source.bom else ""
        click.echo(unified_diff(printable(source.name), bom + source.text, bom + text).encode(), nl=False)
    elif file == STDIN:
        click.echo(source.encode(text), nl=False)
    elif fixes:
        write_atomically(file, source.encode(text))
    return pools


def _summary(pools: list[Judged], diff: bool) -> str:
    fixed = sum(bool(pool.verdict.fixes) for pool in pools)
    denied = sum(bool(pool.verdict.errors) for pool in pools)
    tally = f"{fixed:,} {'to fix' if diff else 'fixed'}, {denied:,} still denied"
    caution = " Applying a fix replaces any running nodes that it rules out." if fixed else ""
    return f"{count(len(pools), 'NodePool')}: {tally}.{caution}"
