"""A node may be moved only if its pool would let Karpenter consolidate it now.

Karpenter takes a marked node for a drifted one, and drift is bolder than consolidation. It ignores the pool's
policy and its budget for Underutilized. With a terminationGracePeriod, it also overrides PDBs and
do-not-disrupt. So each of these is checked here.
"""

from veneer.karpenter.fields import SchemaError
from veneer.karpenter.nodeclaim import NodeClaim
from veneer.karpenter.nodepool import NodePool
from veneer.savings.steering.situation import Situation
from veneer.scheduling import budgets


def pool_objection(pool: NodePool, parent: NodePool, situation: Situation) -> str:
    """`pool` is the parent itself, or one of its cover pools, which go by the parent's rules."""
    if not parent.consolidates:
        return f"{parent.name} lets no node with pods be consolidated"
    claims = [claim for claim in situation.claims[pool.name] if claim.initialized and not claim.terminated]
    # The ledger may doubt that a disruption will succeed, but Karpenter's budget counts it.
    leaving = sum(1 for claim in claims if claim.leaving or claim.disruption)
    try:
        given = budgets.parse_budgets(parent.spec)
    except SchemaError as error:
        return f"the budgets of {parent.name} can't be read: {error}"
    for reason in (budgets.UNDERUTILIZED, budgets.DRIFTED):
        if budgets.allowed(given, reason, len(claims), situation.now) <= leaving:
            return f"the budget of {parent.name} for {reason} allows no disruption now"
    return ""


def node_objection(claim: NodeClaim, situation: Situation) -> str:
    if not claim.consolidatable:
        return "its pods have changed within its pool's consolidateAfter"
    occupants = situation.observed.occupants.get(claim.node)
    return occupants.protected if occupants else ""


def can_be_marked(claim: NodeClaim, pool: NodePool) -> bool:
    """A mark does nothing unless the two hashes agreed, and putting it back must leave them agreeing."""
    agreed = claim.template_hash == pool.template_hash and all(pool.template_hash)
    return bool(agreed and claim.node and claim.name and not (claim.drift or claim.mark or claim.disruption))
