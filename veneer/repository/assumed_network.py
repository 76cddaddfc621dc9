"""A verdict that rests on the default `network.mode` says so, and gives way to what the files show."""

from collections.abc import Callable
from functools import cache

from veneer.config import Config
from veneer.config.guardrails import Network
from veneer.config.rules import RULES
from veneer.karpenter.catalog import Catalog
from veneer.policy.engine import Policy
from veneer.policy.findings import Verdict, warning
from veneer.policy.rules import pod_density
from veneer.repository.network_hints import Hint


class AssumedNetwork:
    def __init__(self, config: Config, catalog: Catalog, offline: bool) -> None:
        self._mode = config.network.mode
        self._rules = set() if "mode" in config.network.model_fields_set else _rules_of_the_network(config)
        # Settings that were given, or installed, are the webhook's, and its verdict is what counts.
        self._gives_way = offline and not config.model_fields_set
        self._policy = cache(
            lambda mode: Policy(config.model_copy(update={"network": Network(mode=mode)}), catalog)
        )

    def reviewed(
        self, verdict: Verdict, suggested: Callable[[], Hint | None], under: Callable[[Policy], Verdict]
    ) -> Verdict:
        """`under` judges the same pool by another policy."""
        resting = [finding for finding in verdict.findings if finding.rule in self._rules]
        if not resting or ((hint := suggested()) and hint.mode == self._mode):
            return verdict
        if hint and self._gives_way:
            return self._by_the_files(verdict, under(self._policy(hint.mode)), hint)
        suggestion = f"; {hint.place} suggests {hint.mode}" if hint else ""
        remark = f" (network.mode is unset, so {self._mode} is assumed{suggestion})"
        findings = (
            f._replace(message=f.message + remark) if f is resting[0] else f for f in verdict.findings
        )
        return verdict._replace(findings=tuple(findings))

    def _by_the_files(self, default: Verdict, hinted: Verdict, hint: Hint) -> Verdict:
        if (default.outcome, default.fixes) == (hinted.outcome, hinted.fixes):
            return hinted
        first = next(each for each in default.findings if each.rule in self._rules)
        message = (
            f"judged for network.mode {hint.mode}, which {hint.place} suggests. Set it: "
            f"unset, the webhook assumes {self._mode}, and would {default.outcome} this pool."
        )
        return hinted._replace(findings=(*hinted.findings, warning(first.rule, first.path, message)))


def _rules_of_the_network(config: Config) -> set[str]:
    """Those that another network would switch off, and the one that counts addresses."""
    needless = (rule for rule in RULES if config.guardrails.mode_of(rule, Network(mode="overlay")) == "off")
    return {pod_density.ID, *(rule.id for rule in needless)}
