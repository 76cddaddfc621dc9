"""An upgrade takes over what the release stored. tests/promises/record.py recorded it."""

import json
import re
import time
from base64 import b64encode
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from certs.folder import read_pair
from certs.publisher import HOOKS
from dev.cluster.processes import wait_until
from dev.cluster.release import CHART
from tests.promises import observe, running
from tests.promises.observe import FIRST, RELEASED, RELEASES, SECOND, recorded
from tests.reconciling import Rig
from tests.releases import template
from veneer.clients.kubernetes import NODEOVERLAYS, NODEPOOLS
from veneer.times import format_timestamp

STORIES = {f"{each} {name}": story for each in RELEASES for name, story in recorded(each, "overlays").items()}
INSTALLS = [(each, name) for each in RELEASES for name in recorded(each, "chart")["installs"]]
COVERS = recorded(SECOND, "covers")
every_release = pytest.mark.parametrize("release", RELEASES)


@pytest.fixture
def upgrade(plane, lumina, prometheus, tmp_path):
    """Starts today's reconciler on what the released one left."""

    since = rf"\g<1>{format_timestamp(int(time.time()))}"

    def start(story):
        lumina.show("\n".join([*story["lumina"], ""]))
        plane.apply(*story["others"])
        for cover in story.get("pools", ()):
            plane.api.create(
                NODEPOOLS, json.loads(re.sub(r"(held-since\": \")[^\"]+", since, json.dumps(cover)))
            )
        for overlay in json.loads(json.dumps(story["overlays"])):
            for owner in overlay["metadata"].get("ownerReferences", ()):
                owner["uid"] = plane.api.get(NODEPOOLS, owner["name"])["metadata"]["uid"]
            if "veneer.io/held-since" in (notes := overlay["metadata"]["annotations"]):
                notes["veneer.io/held-since"] = format_timestamp(int(time.time()))
            plane.api.create(NODEOVERLAYS, overlay)
        before = rig.overlays
        wait_until(lambda: prometheus.query("lumina_data_freshness_seconds"), "a scrape")
        settings = story["settings"] if "pools" in story else {"overlays": story["settings"]}
        rig.start(prometheus=prometheus, **settings)
        rig.passes(6)
        return before, rig

    with Rig(plane, tmp_path) as rig:
        yield start


def identities(overlays):
    """The generation counts every write to a spec."""
    return {
        name: (o["metadata"]["uid"], o["metadata"]["generation"], o["spec"]) for name, o in overlays.items()
    }


@pytest.mark.parametrize("name", [name for name in STORIES if "damped" not in name])
def test_its_overlays_are_adopted_without_a_write_to_their_spec(upgrade, name):
    before, rig = upgrade(STORIES[name])
    assert identities(rig.overlays) == identities(before)


def test_an_overlay_that_left_a_zone_out_is_migrated_in_place_by_one_write(upgrade):
    before, rig = upgrade(STORIES[f"{FIRST} damped"])
    name = "cost-aware-ec2-sp-m5-us-west-2"
    uid, generation, spec = identities(before)[name]
    in_every_zone = [each for each in spec["requirements"] if each["key"] != "topology.kubernetes.io/zone"]
    assert in_every_zone != spec["requirements"]
    migrated = {name: (uid, generation + 1, spec | {"requirements": in_every_zone})}
    assert identities(rig.overlays) == identities(before) | migrated


@pytest.mark.parametrize("name", ["active", "paused", "held", "shedding"])
def test_its_cover_pools_are_adopted_and_no_node_drifts(upgrade, plane, name):
    [released] = COVERS["stories"][name]["pools"]
    before, rig = upgrade(COVERS["stories"][name])
    adopted = plane.api.get(NODEPOOLS, released["metadata"]["name"])["spec"]
    assert adopted["template"] == released["spec"]["template"]
    assert int(adopted["limits"]["cpu"]) <= int(released["spec"]["limits"]["cpu"])
    assert set(rig.overlays) == set(before)
    if name == "active":
        assert (adopted, identities(rig.overlays)) == (released["spec"], identities(before))
        missing = set(COVERS["metrics"]) - set(running.reconciler_metrics(rig.reconciler))
        assert {each for each in missing if "cover" in each and "operations" not in each} == set()


def test_its_settled_overlay_stays_settled(upgrade):
    before, rig = upgrade(COVERS["stories"]["settled"])
    assert identities(rig.overlays) == identities(before)
    assert any("veneer.io/settled" in each["metadata"]["annotations"] for each in rig.overlays.values())


@every_release
def test_adopted_overlays_have_its_metrics_and_end_with_their_commitment(upgrade, lumina, release):
    story = STORIES[f"{release} cautious"]
    _, rig = upgrade(story)
    while_adopted = running.reconciler_metrics(rig.reconciler)
    lumina.show("".join(f"{line}\n" for line in story["lumina"] if line.startswith("lumina_data")))
    rig.expect("pref-web-1")
    after_writes = running.reconciler_metrics(rig.reconciler)  # adopting writes nothing, so counts nothing
    assert set(recorded(release, "metrics")) - {*while_adopted, *after_writes} == set()


@every_release
def test_the_webhook_keeps_its_routes_answers_and_metrics(tmp_path, release):
    assert set(recorded(release, "webhook")) - set(running.webhook_answers(tmp_path)) == set()


def released_authority(release):
    """The recorded certificate, signed again with a new key and valid from now."""
    old = x509.load_pem_x509_certificate("\n".join(recorded(release, "secret")["certificate"]).encode())
    key, start = ec.generate_private_key(old.public_key().curve), datetime.now(UTC) - timedelta(days=1)
    end = start + (old.not_valid_after_utc - old.not_valid_before_utc)
    builder = x509.CertificateBuilder(
        old.issuer, old.subject, key.public_key(), old.serial_number, start, end
    )
    for extension in old.extensions:
        value = extension.value
        if isinstance(value, x509.SubjectKeyIdentifier):
            value = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
        builder = builder.add_extension(value, extension.critical)
    certificate = builder.sign(key, old.signature_hash_algorithm)
    files = {
        "crt": certificate.public_bytes(Encoding.PEM),
        "key": key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        "published": f"{start:%Y-%m-%dT%H:%M:%S}.250Z".encode(),
    }
    return certificate, {
        f"ca-{old.serial_number:x}.{end}": b64encode(text).decode() for end, text in files.items()
    }


@every_release
def test_its_tls_secret_is_adopted_without_a_write(plane, tmp_path, release):
    def stored():
        return [plane.api.get(running.SECRET, "ca"), *(plane.api.get(kind, "veneer") for kind in HOOKS)]

    authority, data = released_authority(release)
    assert observe.secret_format(data) == recorded(release, "secret")["format"]
    running.create_tls_objects(
        plane, data, next(text for name, text in data.items() if name.endswith(".crt"))
    )
    before = stored()
    running.issue(plane, tmp_path)
    assert stored() == before
    read_pair(tmp_path).certificate.verify_directly_issued_by(authority)


@every_release
def test_every_chart_value_is_there(release):
    schema = json.loads((CHART / "values.schema.json").read_text())
    assert set(recorded(release, "chart")["values"]) - set(observe.chart_values(schema)) == set()


@pytest.mark.parametrize("reuse", [False, True], ids=["own values", "with all the released defaults"])
@pytest.mark.parametrize(("release", "name"), INSTALLS)
def test_its_values_render_the_same_objects(release, name, reuse, tmp_path):
    install = recorded(release, "chart")["installs"][name]
    (own := tmp_path / "own.json").write_text(json.dumps(install["values"]))
    result = template((RELEASED / release / "values.yaml").read_text() * reuse, f"--values={own}")
    assert result.returncode == 0, result.stderr
    released, rendered = install["objects"], observe.objects(result.stdout)
    assert released
    assert {key: rendered.get(key, "gone") for key in released} == released
