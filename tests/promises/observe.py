"""What a version of Veneer offers, found by running it.

The recorder runs this on the release and the tests on the checkout, so it calls everything as released.
"""

import ast
import json
import re
from base64 import b64decode
from importlib import import_module
from pathlib import Path

import click
import yaml
from click.testing import CliRunner
from cryptography import x509
from prometheus_client.parser import text_string_to_metric_families

from tests.promises import shapes

RELEASED = Path(__file__).parent / "released"
RELEASES = FIRST, SECOND = "bd04b2a", "a8671e3"  # each has its recording in a folder of that name
PUBLIC = {
    "load_config": "veneer.files.settings",
    "load_catalog": "veneer.files.catalog",
    "parse_nodepool": "veneer.karpenter.nodepool",
    "Policy": "veneer.policy.engine",
    "read_scrape": "veneer.files.scrape",
    "usage_in": "veneer.files.scrape",
    "Observed": "veneer.savings.planner",
    "Memory": "veneer.savings.commitments",
    "plan": "veneer.savings.planner",
}
_COMMITMENTS = "--metrics explain/lumina.prom --config config.yaml"
_JSON_RUNS = (
    "check -o json spot.yaml ../denied.yaml",
    "check -o sarif spot.yaml ../denied.yaml",
    f"plan -o json spot.yaml on-demand.yaml {_COMMITMENTS}",
    f"explain -o json explain --cpu 2 --replicas 3 --prices explain/prices.csv {_COMMITMENTS}",
)


def recorded(release, name):
    return yaml.load((RELEASED / release / f"{name}.yaml").read_text(), yaml.CSafeLoader)


def public(name):
    return getattr(import_module(PUBLIC[name]), name)


def modules(root):
    """Each shipped module, and the public names that it defines."""
    found = {}
    for path in sorted(
        p for package in ("certs", "veneer", "webhook") for p in (root / package).rglob("*.py")
    ):
        names = []
        for node in ast.parse(path.read_text()).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                names.append(node.name)
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                stored = (n for n in ast.walk(node) if isinstance(n, ast.Name) and type(n.ctx) is ast.Store)
                names += [name.id for name in stored if name.id[0].isupper() or name.col_offset == 0]
        module = ".".join(path.relative_to(root).with_suffix("").parts).removesuffix(".__init__")
        found[module] = [name for name in names if not name.startswith("_") and len(name) > 1]
    return found


def commands():
    group = import_module("veneer.cli.main").veneer
    context = click.Context(group)
    commands = {f"veneer {name}": group.get_command(context, name) for name in group.list_commands(context)}
    for package in ("webhook", "certs"):
        names = vars(import_module(f"{package}.main")).values()
        [commands[f"veneer-{package}"]] = [value for value in names if isinstance(value, click.Command)]
    return {"veneer": group, **commands}


def flags():
    """One line for each thing that a script can rely on."""
    lines = []
    for name, command in commands().items():
        lines.append(name)
        for parameter in command.params:
            info = parameter.to_info_dict()
            for flag in info["opts"] if info["param_type_name"] == "option" else ["ARGUMENT"]:
                facts = ["alone" if info.get("is_flag") else "with a value"]
                facts += ["optional"] * (not info["required"])
                facts += ["repeated"] * (info["multiple"] or info["nargs"] < 0)
                facts += [f"takes {choice}" for choice in info["type"].get("choices", ())]
                facts += [f"defaults to {info['default']}"] * (type(info["default"]) in (str, int))
                lines += [f"{name} {flag} {fact}" for fact in facts]
    return lines


def leaves(value, path=""):
    """Every value in a JSON document, by its path. The items of a list share one."""
    if isinstance(value, dict) and value:
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list) and value:
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value


def run(arguments):
    """From within the released examples."""
    return CliRunner().invoke(commands()["veneer"], arguments.split(), catch_exceptions=False)


def json_fields():
    found = {}
    for arguments in _JSON_RUNS:
        fields = leaves(json.loads(run(arguments).stdout))
        kinds = {int: "number", float: "number", str: "string", bool: "boolean"}
        found[arguments] = sorted({f"{path} {kinds[type(v)]}" for path, v in fields if type(v) in kinds})
    return found


def settings(preset):
    """Every setting, spelled out."""
    config = public("load_config")(None, {"overlays.preset": preset})
    return config.model_dump(mode="json", by_alias=True, warnings=False)


def variables():
    return import_module("veneer.files.settings").variables()


def chart_values(schema, path=""):
    for key, inner in schema.get("properties", {}).items():
        yield f"{path}{key}"
        yield from (f"{path}{key} takes {choice}" for choice in inner.get("enum", ()))
        yield from chart_values(inner, f"{path}{key}.")


def objects(rendered):
    """What `helm upgrade` must find again: a new name replaces an object, and a new selector is refused."""
    return {
        f"{each['kind']} {each['metadata']['name']}": each.get("spec", {}).get("selector")
        for each in filter(None, yaml.safe_load_all(rendered))
    }


def metrics(page):
    families = [f for f in text_string_to_metric_families(page) if f.name.startswith("veneer_")]
    lines = {f"{family.name} {family.type}" for family in families if not family.name.endswith("_created")}
    samples = (s for family in families for s in family.samples if not s.name.endswith("_created"))
    return sorted(lines | {f"{sample.name}{{{','.join(sorted(sample.labels))}}}" for sample in samples})


def signatures():
    """The parameters of the public functions, in order, each marked if it may be left out."""
    callables = {name: public(name) for name in PUBLIC}
    callables |= {
        f"Policy.{name}": getattr(public("Policy"), name) for name in ("mutate", "validate", "admit")
    }
    return {name: shapes.parameters(each) for name, each in callables.items()}


def types():
    return {path: shapes.shape(kind) for path, kind in shapes.reachable(map(public, PUBLIC)).items()}


def library_results():
    """A program of a user's own, which judges pools and plans overlays."""
    now, config, catalog = 1_800_000_000, public("load_config")("config.yaml"), public("load_catalog")()
    files = ("spot.yaml", "on-demand.yaml", "../denied.yaml")
    pools = [public("parse_nodepool")(raw) for f in files for raw in yaml.safe_load_all(Path(f).read_text())]
    policy, results = public("Policy")(config, catalog), {}
    for pool in pools:
        verdict = policy.admit(pool)
        results[pool.name] = {
            "outcome": verdict.outcome,
            "fixes": [fix.manifest() for fix in policy.mutate(pool, None).fixes],
            "errors": [[finding.rule, finding.path] for finding in policy.validate(pool).errors],
            "audit": policy.audit(pool),
        }
    memory = public("Memory")()
    for later in (0, 3600):
        usage = public("usage_in")(public("read_scrape")("explain/lumina.prom"), config, now + later)
        planned = public("plan")(config, catalog, public("Observed")(now + later, pools, {}, usage), memory)
        memory = planned.memory
        results[f"after {later} s"] = {
            "overlays": {name: overlay.manifest()["spec"] for name, overlay in planned.overlays.items()},
            "decisions": [[str(each.target), each.exists, each.code] for each in planned.decisions],
            "problems": len(planned.problems),
        }
    return results


def secret_format(data):
    """A CA Secret's data, less what differs between any two."""
    found = {}
    for name, content in sorted(data.items()):
        text, (stem, suffix) = b64decode(content).decode(), name.split(".")
        if suffix == "crt":
            certificate = x509.load_pem_x509_certificate(text.encode())
            found["named by serial"] = stem == f"ca-{certificate.serial_number:x}"
            found["curve"] = certificate.public_key().curve.name
        found[suffix] = re.sub(r"\d", "0", text) if suffix == "published" else text.split("-----")[1]
    return found
