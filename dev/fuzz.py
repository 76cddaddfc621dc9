"""Fuzz the preference parser with mutated annotations. One seed always gives the same texts."""

import random
import re
import time
from collections.abc import Iterator

import click

from veneer.karpenter import labels
from veneer.karpenter.adjustment import format_percent
from veneer.karpenter.labels import Provider
from veneer.karpenter.requirements import COMPARISONS, Requirement
from veneer.preferences.grammar import MAX_MATCHERS, GrammarError, Parsed, parse

PROVIDERS = (labels.EC2, labels.AUTO_MODE, labels.OTHER_CLOUD)
SEEDS = (
    "kubernetes.io/arch=arm64 adjust=-20%",
    "instance-family=c7a, c7g instance-cpu>7 instance-memory<=65536 adjust=-12.5%",
    "adjust=+35% karpenter.sh/capacity-type!=spot,reserved",
    "zone = us-west-2a\ninstance-generation>=0 adjust = \u2212100 %",
    "instance-type=Standard_D4s_v5 os==linux adjust=0,5%",
)
_WORDS = (
    *labels.EC2.labels,
    *labels.EC2.keys,
    *labels.ALIASES,
    *("adjust", "!=", ">=", "<=", "==", "-100", "-99.999999", "0", "00", "999999999", "a" * 63, "true"),
    *"=<>!,;%+-._/*'\"\\ \t\r\n\0\x1b",
    *"\x85\xa0\xb2\u0130\u0663\u200b\u2028\u2126\u212a\u2265\ud800\uff1d\U0001f680",
)
_ADJUSTMENT = re.compile(r"\+[0-9]+(\.[0-9]+)?%|-[0-9]{1,2}(\.[0-9]+)?%|-100%")
_SIGNS = {"In": "=", "NotIn": "!=", "Gt": ">", "Lt": "<", "Exists": ">=0"}
_CORPUS_SIZE = 2000


def mutate(text: str, other: str, rng: random.Random) -> str:
    start = rng.randint(0, len(text))
    end = min(len(text), start + rng.choice((0, 0, 1, 1, 3, 12)))
    piece = rng.choice(
        (
            "",
            rng.choice(_WORDS),
            chr(rng.randrange(rng.choice((0x80, 0x3000, 0x110000)))),
            text[start:end] * rng.choice((2, 3, 70)),
            text[start:end].swapcase(),
            f" {rng.choice(other.split() or [''])} ",
        )
    )
    return text[:start] + piece + text[end:]


def examine(text: str, provider: Provider) -> bool:
    """Whether the text is accepted. Raises if the parser breaks one of its promises."""
    try:
        parsed = parse(text, provider)
    except GrammarError as error:
        message = str(error)
        assert message.isprintable(), "the message has a control character"
        assert len(message) < 1000, "the message is too long"
        return False
    assert _ADJUSTMENT.fullmatch(format_percent(parsed.percent)), "the CRD would refuse the adjustment"
    assert 0 < len(parsed.matchers) <= MAX_MATCHERS, "an overlay has no room for the matchers"
    assert all(_acceptable(matcher, provider) for matcher in parsed.matchers), (
        "the CRD would refuse a matcher"
    )
    assert parse(_spelled(parsed), provider)[:2] == parsed[:2], "its plain spelling means something else"
    return True


def _acceptable(matcher: Requirement, provider: Provider) -> bool:
    if matcher.key not in provider.labels or matcher.operator not in _SIGNS:
        return False
    if matcher.operator in COMPARISONS:
        return len(matcher.values) == 1 and matcher.values[0].isascii() and matcher.values[0].isdecimal()
    listed = all(re.fullmatch(labels.VALUE_PATTERN, value) for value in matcher.values)
    return listed and bool(matcher.values) == (matcher.operator != "Exists")


def _spelled(parsed: Parsed) -> str:
    matchers = [f"{m.key}{_SIGNS[m.operator]}{','.join(m.values)}" for m in parsed.matchers]
    return " ".join([*matchers, f"adjust={format_percent(parsed.percent)}"])


def trials(seed: int) -> Iterator[tuple[str, bool | Exception]]:
    """Texts without end, each with its outcome. An accepted one is mutated further."""
    rng, corpus = random.Random(seed), list(SEEDS)
    while True:
        text = rng.choice(rng.choice((corpus, SEEDS)))
        for _ in range(rng.randint(1, 3)):
            text = mutate(text, rng.choice(corpus), rng)
        try:
            accepted = sum(examine(text, provider) for provider in PROVIDERS) > 0
        except Exception as error:  # noqa: BLE001 - any other exception is what we look for
            yield text, error
            continue
        if accepted and len(text) < 1000:
            corpus = [*corpus[-_CORPUS_SIZE:], text]
        yield text, accepted


@click.command()
@click.option("--seconds", type=click.FloatRange(min=0), default=60, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(seconds: float, seed: int) -> None:
    """Print the shortest text for each kind of failure, and exit 1 if there is one."""
    deadline = time.monotonic() + seconds
    failures: dict[str, str] = {}
    tried = accepted = 0
    for text, outcome in trials(seed):
        tried += 1
        if isinstance(outcome, Exception):
            kind = repr(outcome)[:60]
            failures[kind] = min(text, failures.get(kind, text), key=len)
        else:
            accepted += outcome
        if time.monotonic() > deadline:
            break
    for kind, text in failures.items():
        click.echo(f"{kind}: {text!a}")
    click.echo(f"{tried:,} texts, {accepted:,} accepted, {len(failures)} kinds of failure")
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
