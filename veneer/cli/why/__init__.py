"""`veneer why`: one cause and one cure, for a node that stays, goes or never comes up."""

import json

import click

from veneer.cli.options import cluster_options, config_option, output_option
from veneer.cli.progress import Progress
from veneer.cli.why import report
from veneer.cli.why.gathering import Gathering
from veneer.clients.kubernetes import Cluster
from veneer.errors import InputError
from veneer.text import did_you_mean, nearest, quote
from veneer.why.causes import Finding
from veneer.why.inquiry import Inquiry, gone

_POD = ("pod", "pods", "po")
_NODE = ("", "node", "nodes", "no", "nodeclaim", "nodeclaims")


@click.command()
@click.argument("name", required=False)
@click.option("-n", "--namespace", metavar="NAME", help="A pod's namespace, or the only one to list.")
@click.option(
    "--prices", metavar="FILE", help="CSV with instance_type,capacity_type,price and optionally zone."
)
@cluster_options
@config_option
@output_option("text", "json")
def why(
    name: str | None,
    namespace: str | None,
    prices: str | None,
    kubeconfig: str | None,
    context: str | None,
    config_path: str | None,
    output: str,
) -> None:
    """Say why a node stays, went or never came up, or why a pod is pending.

    NAME is a node, a NodeClaim, an instance's id or pod/NAME. Without one, it lists what is stuck, the
    dearest first. It writes nothing to the cluster.
    """
    kind, _, rest = name.strip().partition("/") if name and "/" in name else ("", "", (name or "").strip())
    kind = kind.lower().partition(".")[0]  # kubectl prints nodeclaim.karpenter.sh/NAME
    if kind not in (*_POD, *_NODE) or (name is not None and not rest):
        raise InputError(f"can't ask about {quote(name)}. Give a node, a NodeClaim or pod/NAME.")
    cluster = Cluster(kubeconfig, context)
    with Progress() as progress, Gathering(cluster, config_path, prices, progress) as gathering:
        if kind in _POD:
            findings = _about_pod(
                rest if "/" in rest else f"{namespace or cluster.namespace}/{rest}", gathering
            )
        elif rest:
            findings = [_about_node(rest, gathering)]
        else:
            findings = Inquiry(gathering.scene()).stuck(namespace or "")
    if output == "json":
        click.echo(json.dumps(report.as_json(findings, gathering.price_source, gathering.notes), indent=2))
    else:
        report.print_text(findings, gathering.price_source, gathering.notes)


def _about_pod(name: str, gathering: Gathering) -> list[Finding]:
    if not (pod := gathering.pod(name)):
        raise InputError(f"no pod {quote(name)}. Give its namespace with -n.")
    inquiry, node = Inquiry(gathering.scene()), pod["spec"].get("nodeName", "")
    if finding := inquiry.pod(name):
        return [finding]
    state = f"has a node, {node}, so the answer is about that" if node else "has ended, or is being deleted"
    gathering.notes.insert(0, f"Pod {name} {state}.")
    return [finding] if (finding := inquiry.node(node)) else []


def _about_node(name: str, gathering: Gathering) -> Finding:
    names = gathering.node_names()
    if name in names:
        finding = Inquiry(gathering.scene()).node(name)
    else:
        finding = gone(name, gathering.departures(), gathering.testimony())
    if finding:
        return finding
    hint = did_you_mean(nearest(name, names, 0.9)) or " For a pod, write pod/NAME."
    if not gathering.departures():
        hint += " With replacements.remember, the reconciler keeps a record of nodes that have gone."
    raise InputError(
        " ".join([f"no node or NodeClaim {quote(name)}, and no record of one.{hint}", *gathering.notes])
    )
