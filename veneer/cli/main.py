"""The entry point. Subcommands are imported on use, so that offline ones never load a client library."""

from importlib import import_module

import click

from veneer import __version__
from veneer.cli.options import run

COMMANDS = (
    "check",
    "fix",
    "impact",
    "explain",
    "why",
    "savings",
    "advise",
    "prices",
    "plan",
    "status",
    "doctor",
    "pause",
    "resume",
    "cleanup",
    "reconciler",
    "publish",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"veneer.cli.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="veneer")
def veneer() -> None:
    """Guardrails for Karpenter NodePools, and NodeOverlays that follow preferences and commitments.

    Exit codes: 0 fine, 1 denied or unhealthy, 2 unusable input or usage.
    """


def main() -> None:
    run(veneer)
