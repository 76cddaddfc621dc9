"""The two hooks, each a pure function from a review to its answer."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from jsonpatch import JsonPatch

from veneer.karpenter.fields import Json, SchemaError
from veneer.karpenter.nodepool import parse_nodepool
from veneer.karpenter.requirements import Requirement
from veneer.policy.engine import Policy
from veneer.policy.findings import Finding, Verdict
from veneer.policy.known import NOTHING, Known, nodes_of, salvage
from veneer.policy.rules.drift import check_deletion
from veneer.policy.rules.schema import unreadable
from veneer.text import clip, count
from webhook.review import Review

# The API server cuts warnings past 4,096 characters, counting those of every hook together.
_WARNINGS_BUDGET = 3500
_LONGEST_WARNING = 600
_REQUIREMENTS = "/spec/template/spec/requirements"


class Answer(NamedTuple):
    response: Json
    name: str = ""
    verdict: Verdict = Verdict()


Handler = Callable[[Policy, Review, Known], Answer]


def mutate(policy: Policy, review: Review, known: Known = NOTHING) -> Answer:
    """Append the missing guardrails. Denying is left to `validate`, which sees the final object."""
    if review.pool is None:
        return Answer({"allowed": True})
    try:
        pool = parse_nodepool(review.pool)
        stored = None if review.stored is None else parse_nodepool(review.stored)
    except SchemaError:
        # A malformed pool is for the schema to refuse. One whose stored form can't be read may have any
        # nodes, so a patch could replace them.
        return Answer({"allowed": True})
    verdict = policy.mutate(pool, stored, known)
    response: Json = {"allowed": True}
    if verdict.fixes:
        response |= {
            "patchType": "JSONPatch",
            "patch": b64encode(_patch(review.pool, verdict.fixes).to_string().encode()).decode(),
            "warnings": _warnings(verdict.findings),
            "auditAnnotations": {"fixed": ",".join(finding.rule for finding in verdict.findings)},
        }
    return Answer(response, pool.name, verdict)


def validate(policy: Policy, review: Review, known: Known = NOTHING) -> Answer:
    if review.deleted is not None:
        return _answer("NodePool", _name(review.deleted), _of_deletion(review.deleted, known))
    if review.other is not None:
        verdict = policy.judge(review.other, review.stored, known)
        return _answer(review.other["kind"], _name(review.other), verdict)
    if review.pool is None:
        return Answer({"allowed": True})
    try:
        pool = parse_nodepool(review.pool)
    except SchemaError as error:
        return _answer("NodePool", _name(review.pool), unreadable(error, review.pool, review.stored))
    stored = None if review.stored is None else salvage(review.stored)
    if review.stored is not None and (nodes := nodes_of(review.stored)):
        known = replace(known, nodes={**known.nodes, pool.name: nodes})
    return _answer("NodePool", pool.name, policy.validate(pool, stored, known))


def _of_deletion(raw: Json, known: Known) -> Verdict:
    if not (pool := salvage(raw)):
        return Verdict()
    known = replace(known, nodes={**known.nodes, pool.name: nodes_of(raw)})
    return Verdict(tuple(check_deletion(pool, known)))


def _answer(kind: str, name: str, verdict: Verdict) -> Answer:
    response: Json = {"allowed": True}
    if verdict.findings:
        if verdict.errors:
            # Never 422: `kubectl apply --force` answers that by deleting the pool.
            status = {"code": 403, "reason": "Forbidden", "message": verdict.denial(name, kind)}
            response = {"allowed": False, "status": status}
        if cautions := [finding for finding in verdict.findings if finding.severity == "warning"]:
            response["warnings"] = _warnings(cautions)
    if verdict.exempted:
        response["auditAnnotations"] = {"exempted": ",".join(verdict.exempted)}
    return Answer(response, name, verdict)


def _name(raw: Json) -> str:
    metadata = raw.get("metadata")
    return str(metadata.get("name") or "") if isinstance(metadata, dict) else ""


def _patch(raw: Json, fixes: Sequence[Requirement]) -> JsonPatch:
    added = [fix.manifest() for fix in fixes]
    if raw["spec"]["template"]["spec"].get("requirements") is None:
        return JsonPatch([{"op": "add", "path": _REQUIREMENTS, "value": added}])
    return JsonPatch([{"op": "add", "path": f"{_REQUIREMENTS}/-", "value": value} for value in added])


def _warnings(findings: Sequence[Finding]) -> list[str]:
    lines: list[str] = []
    room = _WARNINGS_BUDGET
    for finding in findings:
        line = clip(str(finding), _LONGEST_WARNING)
        room -= len(line)
        if room < 0:
            return [*lines, f"{count(len(findings) - len(lines), 'more warning')}; `veneer check` lists all"]
        lines.append(line)
    return lines
