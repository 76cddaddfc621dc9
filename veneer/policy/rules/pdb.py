"""A PodDisruptionBudget that never allows an eviction keeps its pods' nodes from ever being replaced."""

from collections.abc import Iterator

from veneer.policy.findings import Finding
from veneer.policy.rules.schema import is_templated
from veneer.policy.subject import Other
from veneer.scheduling.pdbs import KIND, parse_pdb, selected_pods

ID = "pdb"


def _check(other: Other) -> Iterator[Finding]:
    if is_templated(str(other.raw.get("spec"))):
        return
    pdb, stored = parse_pdb(other.raw), parse_pdb(other.stored) if other.stored else None
    pods = selected_pods(pdb, other.known.replicas)
    if pods is None and stored and stored.selector == pdb.selector:
        pods = stored.expected_pods
    if not (reason := pdb.blocks_for_ever(pods)):
        return
    field = "minAvailable" if pdb.min_available else "maxUnavailable"
    message = f"{reason}, so no eviction is ever allowed and its nodes can't be replaced."
    advice = "Use maxUnavailable: 1" + ("." if pdb.blocks_for_ever() else ", or add a replica.")
    inherited = stored and stored.blocks_for_ever(pods)
    yield Finding(ID, "warning" if inherited else "error", f"spec.{field}", f"{message} {advice}")


OTHER_KINDS = {KIND: _check}
