"""Grants and moves as `plan` and `status` show them."""

from collections import defaultdict
from collections.abc import Iterator

from veneer.cli.render import print_table
from veneer.karpenter.fields import Json
from veneer.savings.commitments.usage import Kind
from veneer.savings.planner import Plan
from veneer.text import some

_MOVES_SHOWN = 5


def grants_of(plan: Plan) -> list[Json]:
    return [
        {
            "commitment": str(grant.scope),
            "nodePool": grant.pool,
            "means": grant.means,
            "amount": round(grant.amount, 4),
            "unit": "instances" if grant.scope.target.kind is Kind.RESERVED else "$/h",
            "cpu": grant.vcpus,
            "reason": grant.reason,
        }
        for grant in plan.grants
    ]


def moves_of(plan: Plan) -> list[Json]:
    return [
        {
            "node": move.claim.node,
            "nodePool": move.claim.pool,
            "instanceType": move.claim.instance_type,
            "purpose": move.purpose,
            "pods": move.pods,
            "reason": move.reason,
        }
        for move in plan.moves.queue[:_MOVES_SHOWN]
    ]


def print_grants(grants: list[Json], moves: list[Json]) -> None:
    if grants:
        print_table("Who has what", ["COMMITMENT", "POOLS", "BY", "AMOUNT", "WHY"], _rows(grants))
    if moves:
        rows = ([m["node"], m["instanceType"], m["purpose"], str(m["pods"]), m["reason"]] for m in moves)
        title = "Next moves, the best first. Each is weighed again after the one before"
        print_table(title, ["NODE", "TYPE", "PURPOSE", "PODS", "WHY"], rows)


def _rows(grants: list[Json]) -> Iterator[list[str]]:
    """Pools that get the same for the same reason share a row."""
    pools = defaultdict(list)
    for grant in grants:
        pools[grant["commitment"], grant["means"] or "-", _amount(grant), grant["reason"]].append(
            grant["nodePool"]
        )
    for (commitment, means, amount, reason), names in pools.items():
        yield [commitment, some(names, 6), means, amount, reason]


def _amount(grant: Json) -> str:
    if not grant["means"]:
        return "-"
    amount = f"${grant['amount']:,.2f}/h" if grant["unit"] == "$/h" else f"{round(grant['amount'], 2):g} RIs"
    return amount if grant["means"] == "cover" else f"up to {amount}"
