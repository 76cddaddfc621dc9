"""What the policy says about an object."""

from typing import Literal, NamedTuple

from veneer.karpenter.requirements import Requirement
from veneer.text import count, quote

Severity = Literal["error", "fix", "warning"]
Outcome = Literal["allow", "fix", "deny"]


class Finding(NamedTuple):
    rule: str
    severity: Severity
    path: str
    message: str

    def __str__(self) -> str:
        return f"[{self.rule}] {self.message}"

    def softened(self) -> "Finding":
        return self._replace(severity="warning")


def warning(rule: str, path: str, message: str) -> Finding:
    return Finding(rule, "warning", path, message)


def error(rule: str, path: str, message: str) -> Finding:
    return Finding(rule, "error", path, message)


class Verdict(NamedTuple):
    findings: tuple[Finding, ...] = ()
    fixes: tuple[Requirement, ...] = ()  # to append to the pool's requirements
    exempted: tuple[str, ...] = ()  # guardrails that the pool breaks by leave of the configuration
    instance_types: int = 0

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def outcome(self) -> Outcome:
        return "deny" if self.errors else "fix" if self.fixes else "allow"

    def denial(self, name: str, kind: str = "NodePool") -> str:
        errors = self.errors
        lines = [f"{kind} {quote(name)} has {count(len(errors), 'problem')}:"]
        return "\n- ".join([*lines, *map(str, errors)])
