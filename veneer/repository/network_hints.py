"""Which `network.mode` a repository's files point to, by how they install the cluster and its CNI."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from veneer.files.source import Place, Source, SourceError, mentions, read_source
from veneer.policy import cilium
from veneer.repository.embedded import SCRIPT_SUFFIXES, TEMPLATE_SUFFIXES
from veneer.repository.programs import PROGRAM_SUFFIXES
from veneer.repository.survey import Survey
from veneer.repository.walk import MANIFEST_SUFFIXES

_SUFFIXES = (*MANIFEST_SUFFIXES, *SCRIPT_SUFFIXES, *TEMPLATE_SUFFIXES, *PROGRAM_SUFFIXES)
# In lower case. Of several the first counts, which is the one that needs the most guardrails.
_SIGNS = {
    "": re.compile("cilium"),  # without its ConfigMap, it could be in any mode
    "vpc-cni-prefix": re.compile(r"enable_prefix_delegation\W{1,40}(value\W{1,10})?true"),
    "ipv6": re.compile(r"ip_?family\W{1,10}ipv6"),
    "overlay": re.compile(r"cni\W{1,40}type\W{1,10}calico"),
    # An EKS cluster runs the VPC CNI, unless something says otherwise.
    "vpc-cni": re.compile(r'vpc-cni|resource "aws_eks_cluster"|terraform-aws-modules/eks/aws"|eksctl\.io/v1'),
}
_ANY_SIGN = re.compile("cilium|prefix_delegation|ipv6|calico|eks|vpc-cni", re.IGNORECASE)


class Hint(NamedTuple):
    mode: str
    place: Place


def suggested_by(survey: Survey) -> Hint | None:
    hints = [
        Hint(mode, each.place)
        for each in survey.companions
        if (mode := cilium.network_mode(cilium.settings_in(each.value)))
    ]
    if hints:
        return hints[0] if len({hint.mode for hint in hints}) == 1 else None
    hints = [hint for source in _sources(survey) for hint in _hints_in(source)]
    first = min(hints, key=lambda hint: list(_SIGNS).index(hint.mode), default=None)
    return first if first and first.mode else None


def _sources(survey: Survey) -> Iterator[Source]:
    yield from survey.given.values()
    for entry in survey.entries:
        if entry.name not in survey.given and entry.suffix in _SUFFIXES and not entry.hidden:
            with suppress(SourceError):
                if entry.real.is_file() and mentions(entry.name, _ANY_SIGN):
                    yield read_source(entry.name)


def _hints_in(source: Source) -> Iterator[Hint]:
    text = source.text.lower()
    for mode, sign in _SIGNS.items():
        for found in sign.finditer(text):
            if "#" not in text[text.rfind("\n", 0, found.start()) + 1 : found.start()]:
                yield Hint(mode, source.place(found.start()))
                break
