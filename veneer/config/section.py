"""What every section of the settings is made of."""

import re
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
)
from pydantic.alias_generators import to_camel

from veneer.karpenter.labels import VALUE_PATTERN
from veneer.times import DURATION_PATTERN, parse_duration


def matching(pattern: str, allowed: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {allowed}")
        return text

    return AfterValidator(check)


def as_word(value: object) -> object:
    word = str(value).strip().lower()
    # Helm reads an unquoted `off` as false.
    return {"false": "off", "warning": "warn"}.get(word, word)


def _names(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Word = BeforeValidator(as_word)
Names = BeforeValidator(_names)
Duration = Annotated[
    float,
    BeforeValidator(lambda value: parse_duration(str(value))),
    WithJsonSchema({"anyOf": [{"type": "string", "pattern": DURATION_PATTERN}, {"const": 0}]}),
]
Percent = Annotated[float, BeforeValidator(lambda value: str(value).rstrip("% ")), Field(allow_inf_nan=False)]
PoolNames = Annotated[tuple[Annotated[str, matching(VALUE_PATTERN, "a NodePool's name")], ...], Names]


class Section(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True
    )


def defaults() -> Any:
    return Field(default={}, validate_default=True)


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """`over` laid on `base`, section by section."""
    result = dict(base)
    for key, value in over.items():
        nested = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if nested else value
    return result
