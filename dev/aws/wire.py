"""AWS's wire formats, driven by botocore's models. Each answer is checked against its output shape."""

import json
from datetime import datetime
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

from botocore.session import Session
from botocore.validate import validate_parameters

from dev.aws.serving import nested
from veneer.karpenter.fields import Json


@cache
def model(service: str) -> Any:
    return Session().get_service_model(service)


def read(service: str, path: str, target: str, body: str) -> tuple[str, Json]:
    """The operation and its parameters."""
    if "json" in model(service).protocol:
        return target.rpartition(".")[2] or path.strip("/"), json.loads(body or "{}")
    form = nested(body)
    return form["Action"], _from_form(form, model(service).operation_model(form["Action"]).input_shape)


def write(service: str, operation: str, answer: Json) -> str:
    shape = model(service).operation_model(operation).output_shape
    if shape is None:  # such as CreateTags, which answers nothing
        return "{}" if "json" in model(service).protocol else _tag(f"{operation}Response", "")
    validate_parameters(answer, shape)
    _check_words(answer, shape)
    if "json" in model(service).protocol:
        return json.dumps(answer)
    body = _xml(answer, shape)
    wrapper = shape.serialization.get("resultWrapper")
    return _tag(f"{operation}Response", _tag(wrapper, body) if wrapper else body)


def write_error(service: str, code: str, message: str) -> str:
    if "json" in (protocol := model(service).protocol):
        return json.dumps({"__type": code, "message": message})
    error = _tag("Error", _tag("Code", code) + _tag("Message", escape(message)))
    return _tag("Response", _tag("Errors", error)) if protocol == "ec2" else _tag("ErrorResponse", error)


def _from_form(value: Any, shape: Any) -> Any:
    if shape.type_name == "list":
        return [_from_form(item, shape.member) for item in value.values()]
    if shape.type_name == "structure":
        given = {name.lower(): each for name, each in value.items()}
        return {
            name: _from_form(given[key], member)
            for name, member in shape.members.items()
            if (key := member.serialization.get("name", name).lower()) in given
        }
    return json.loads(value) if shape.type_name in ("integer", "boolean") else value


def _check_words(value: Any, shape: Any) -> None:
    """botocore leaves enumerations unchecked. That of an RI's platform is known to be incomplete."""
    if shape.type_name == "structure":
        for name, each in value.items():
            _check_words(each, shape.members[name])
    elif shape.type_name == "list":
        for each in value:
            _check_words(each, shape.member)
    elif (
        (words := shape.metadata.get("enum")) and value not in words and shape.name != "RIProductDescription"
    ):
        raise ValueError(f"{value} is no {shape.name}")


def _xml(value: Any, shape: Any) -> str:
    if shape.type_name == "structure":
        members = ((name, shape.members[name]) for name in value)
        return "".join(_tag(m.serialization.get("name", name), _xml(value[name], m)) for name, m in members)
    if shape.type_name == "list":
        name = shape.member.serialization.get("name", "member")
        return "".join(_tag(name, _xml(each, shape.member)) for each in value)
    if isinstance(value, datetime):
        return value.isoformat()
    return escape(value) if isinstance(value, str) else json.dumps(value)


def _tag(name: str, content: str) -> str:
    return f"<{name}>{content}</{name}>"
