"""The configuration, from flags, then VENEER_* variables, then the file."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError

from veneer.config import Config
from veneer.config.section import Section, merged
from veneer.errors import InputError
from veneer.files.documents import Verbatim, read_documents
from veneer.files.source import read_source
from veneer.text import did_you_mean, nearest, quote

DEFAULT_PATH = Path("/etc/veneer/config.yaml")
_CHART_VALUES = {  # any one of these tells the chart's values from a file of settings
    *("config", "image", "imagePullSecrets", "nameOverride", "fullnameOverride", "commonLabels"),
    *("prometheusSecret", "webhook", "reconciler", "tls", "serviceAccount", "rbac"),
    *("networkPolicy", "serviceMonitor", "alerts", "dashboard"),
}
_SECRET = re.compile(r"password$|externalId$|headers|basicAuth$|prometheus$")


def load_config(path: str | None, flags: Mapping[str, object] | None = None) -> Config:
    """`flags` maps dotted keys to values; None means that the flag was not given."""
    path = (
        path or os.environ.get("VENEER_CONFIG_PATH") or (str(DEFAULT_PATH) if DEFAULT_PATH.exists() else None)
    )
    origin = path or "settings"
    values = _read(path) if path else {}
    overrides: dict[str, tuple[str, object]] = {
        key: (name, value) for name, key in variables().items() if (value := os.environ.get(name, "").strip())
    }
    overrides |= {key: ("command line", value) for key, value in (flags or {}).items() if value is not None}
    values = merged(values, _canonical(Config, {key: value for key, (_, value) in overrides.items()}, ""))
    try:
        return Config.model_validate(values)
    except ValidationError as error:
        problems: dict[str, str] = {}
        for detail in error.errors():
            key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in detail["loc"])[1:]
            source, _ = overrides.get(key.partition("[")[0], (origin, None))
            problems.setdefault(key, f"{source}: {_describe(key, detail['input'], detail['msg'])}")
        raise InputError(" ".join(problems.values())) from None


def keys(section: type[Section] = Config, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each setting's dotted key, and its type."""
    for field in section.model_fields.values():
        if (inner := _section_in(field.annotation)) and get_origin(field.annotation) is not tuple:
            yield from keys(inner, f"{prefix}{field.alias}.")
        else:
            yield f"{prefix}{field.alias}", field.annotation


def variables() -> dict[str, str]:
    """Variable names to keys, as in VENEER_AWS_ACCOUNT_ID. The Go Veneer wrote OVERLAY for `overlays`."""
    structured = ("prometheus.headers", "guardrails.exempt", "catalog.extraFiles", "commitments.accounts")
    return {
        "VENEER_" + re.sub(r"\.|(?<![A-Z])(?=[A-Z])", "_", key.replace("overlays.", "overlay.")).upper(): key
        for key, _ in keys()
        if key not in structured
    }


def _read(path: str) -> dict[str, Any]:
    documents = list(read_documents(read_source(path), Verbatim))
    if len(documents) > 1 or (documents and not isinstance(documents[0].value, dict)):
        raise InputError(f"{path}: must be one YAML mapping of settings, such as `logLevel: info`.")
    try:
        return _canonical(Config, _settings_in(documents[0].value), "") if documents else {}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _settings_in(file: dict[str, Any]) -> dict[str, Any]:
    """The file itself, or the `config` of the chart's values, which a parent chart keeps under `veneer`."""
    values = file["veneer"] if isinstance(file.get("veneer"), dict) else file
    if not values.keys() & _CHART_VALUES:
        return file
    if astray := [field.alias for field in Config.model_fields.values() if field.alias in values]:
        raise InputError(f"{astray[0]} stands among the chart's values. Move it under `config`.")
    if not isinstance(settings := values.get("config") or {}, dict):
        raise InputError("`config` must be a mapping of settings, such as `logLevel: info`.")
    return settings


def _section_in(annotation: Any) -> type[Section] | None:
    for candidate in (annotation, *get_args(annotation)):
        if get_origin(candidate) is None and isinstance(candidate, type) and issubclass(candidate, Section):
            return candidate
    return None


def _fold(key: str) -> str:
    return re.sub(r"[-_\s]", "", key).lower()


def _canonical(section: type[Section], given: dict[Any, Any], prefix: str) -> dict[str, Any]:
    """Respell keys as the schema has them. The Go Veneer ignored their case, and took dotted ones."""
    fields = {_fold(name): field for name, field in section.model_fields.items()}
    result: dict[str, Any] = {}
    for written, value in given.items():
        name, dot, rest = str(written).partition(".")
        if (field := fields.get(_fold(name))) is None:
            raise InputError(_unknown(section, prefix, name))
        key, value = str(field.alias), {rest: value} if dot else value
        if inner := _section_in(field.annotation):
            path = f"{prefix}{key}."
            if isinstance(value, dict):
                value = _canonical(inner, value, path)
            elif isinstance(value, list):
                value = [_canonical(inner, item, path) if isinstance(item, dict) else item for item in value]
        if key in result and not isinstance(value, dict):
            raise InputError(f"{prefix}{key} is set twice. Keep one.")
        if value not in (None, ""):  # left blank means the default
            result = merged(result, {key: value})
    return result


def _unknown(section: type[Section], prefix: str, name: str) -> str:
    name = re.sub(r"[:=].*", "", name)  # with no space after the colon, the value is part of the key
    siblings = [str(field.alias) for field in section.model_fields.values()]
    misplaced = [key for key, _ in keys() if _fold(key.rpartition(".")[2]) == _fold(name)]
    sibling = nearest(name, siblings)
    advice = did_you_mean(prefix + sibling if sibling else min(misplaced, key=len, default=None))
    return f"unknown setting {quote(prefix + name)}.{advice or ' Allowed here: ' + ', '.join(siblings) + '.'}"


def _describe(key: str, value: object, message: str) -> str:
    if message == "Field required":
        return f"{key} is required."
    allowed = message.removeprefix("Value error, ").replace("Input should be", "must be")
    allowed = re.sub(r"a valid dictionary.*", "a mapping", allowed).replace("a valid tuple", "a list")
    allowed = re.sub(r"a valid boolean.*", "true or false", allowed).partition(", unable to")[0]
    allowed = allowed.replace("a valid integer", "a whole number").replace("a valid ", "a ")
    secret = _SECRET.search(key) or (key == "prometheusUrl" and re.search(r"[@?]|//.*:[^0-9]", str(value)))
    shown = "" if secret else f" is {quote(value)}"
    return f"{key}{shown}: {allowed}."
