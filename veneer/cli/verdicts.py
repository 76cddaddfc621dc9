"""Verdicts as `check` and `fix` print them."""

from collections.abc import Iterator, Sequence

import click

from veneer.errors import InputError
from veneer.moved import names_of
from veneer.repository.verdicts import Judged, is_fatal
from veneer.text import count, printable, quote

__getattr__ = names_of(__name__)

_COLOURS = {"allow": "green", "fix": "cyan", "warning": "yellow", "deny": "red", "error": "red"}


def lines(judged: Judged) -> Iterator[str]:
    verdict = judged.verdict
    rendered = f", as {judged.rendering} renders it" if judged.rendering else ""
    heading = printable(f"{judged.place()}: {judged.kind} {quote(judged.name)}{rendered}")
    types = f", {count(verdict.instance_types, 'instance type')}" if verdict.instance_types else ""
    exempt = f", exempt from {' and '.join(verdict.exempted)}" if verdict.exempted else ""
    yield f"{heading}: {_coloured(verdict.outcome)}{types}{exempt}"
    for finding in verdict.findings:
        place = f"{printable(judged.place(finding.path))}: " if judged.found else ""
        yield f"  {place}{_coloured(finding.severity)} {printable(str(finding))}"


def _coloured(word: str) -> str:
    return click.style(word, fg=_COLOURS[word], bold=True)


def finish(errors: Sequence[InputError], failed: bool) -> None:
    for error in errors:
        click.echo(f"{'error' if is_fatal(error) else 'warning'}: {printable(str(error))}", err=True)
    click.get_current_context().exit(InputError.exit_code if any(map(is_fatal, errors)) else int(failed))
