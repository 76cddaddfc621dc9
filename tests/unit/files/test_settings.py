from decimal import Decimal

import pytest

from veneer.config import Config
from veneer.errors import InputError
from veneer.files.settings import load_config, variables


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, flags=None, **environment):
        for name, value in environment.items():
            monkeypatch.setenv(f"VENEER_{name}", value)
        (tmp_path / "c.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_config("c.yaml", flags)

    return load


def refusal(load, text, **more):
    with pytest.raises(InputError) as raised:
        load(text, **more)
    assert str(raised.value).isprintable()
    return str(raised.value)


@pytest.mark.parametrize("text", ["", "# nothing\n", "---\n{}", "aws:\noverlays: {naming: ~}\nlogLevel: ''"])
def test_blank_means_the_default(load, text):
    assert load(text) == Config()


def test_defaults_are_those_of_the_go_veneer():
    overlays = Config().overlays
    compute = overlays.compute_savings_plan
    assert (overlays.utilization_threshold, overlays.weights.own) == (95, [10, 20, 30])
    assert (compute.min_remaining_capacity_dollars, compute.min_below_threshold_duration) == (50, 900)
    assert (compute.price_adjustment, overlays.reserved_instance.price_adjustment) == (-50, -90)


def test_a_go_veneer_file_loads(load):
    config = load("""
prometheusUrl: "http://prom.monitoring:9090/"
logLevel: "debug"
metricsBindAddress: ":9000"
healthProbeBindAddress: "0"
aws: {accountId: "000000000000", region: "eu-west-1"}
overlays:
    disabled: true
    utilizationThreshold: 90.0
    weights: {reservedInstance: 300, ec2InstanceSavingsPlan: 200, computeSavingsPlan: 100}
    naming: {reservedInstancePrefix: ri, ec2InstanceSavingsPlanPrefix: ec2, computeSavingsPlanPrefix: sp}
    computeSavingsPlan:
        nodePoolSelector: {names: [batch]}
        minBelowThresholdDuration: 1h30m
preferences: {enabled: false}
""")
    overlays = config.overlays
    assert (config.prometheus_url, config.aws.account_id) == ("http://prom.monitoring:9090", "0" * 12)
    assert (overlays.disabled, overlays.utilization_threshold, overlays.weights.own) == (
        True,
        90,
        [100, 200, 300],
    )
    assert (overlays.naming.ec2_instance_savings_plan_prefix, config.preferences.enabled) == ("ec2", False)
    assert overlays.compute_savings_plan.min_below_threshold_duration == 5400


def test_flags_beat_variables_which_beat_the_file(load):
    text = (
        "logLevel: debug\nmetricsBindAddress: ':1'\nhealthProbeBindAddress: ':1'\noverlays: {hysteresis: 7}"
    )
    flags = {"metricsBindAddress": ":3", "healthProbeBindAddress": None}
    environment = {"METRICS_BIND_ADDRESS": ":2", "HEALTH_PROBE_BIND_ADDRESS": ":2", "LOG_LEVEL": ""}
    config = load(text, flags, **environment, OVERLAY_DISABLED="True\n")
    assert (config.metrics_bind_address, config.health_probe_bind_address, config.log_level) == (
        ":3",
        ":2",
        "debug",
    )
    assert (config.overlays.disabled, config.overlays.hysteresis) == (True, 7)
    assert load(text, {"overlays.disabled": False}).overlays.disabled is False


def test_the_go_veneers_variables_exist():
    assert {
        "VENEER_PROMETHEUS_URL": "prometheusUrl",
        "VENEER_AWS_ACCOUNT_ID": "aws.accountId",
        "VENEER_AWS_REGION": "aws.region",
        "VENEER_OVERLAY_RESERVED_INSTANCE_ENABLED": "overlays.reservedInstance.enabled",
        "VENEER_OVERLAY_EC2_INSTANCE_SAVINGS_PLAN_ENABLED": "overlays.ec2InstanceSavingsPlan.enabled",
        "VENEER_OVERLAY_COMPUTE_SAVINGS_PLAN_PRICE_ADJUSTMENT": "overlays.computeSavingsPlan.priceAdjustment",
    }.items() <= variables().items()


def test_the_file_can_be_named_by_a_variable(load):
    load("logLevel: error", CONFIG_PATH="c.yaml")
    assert load_config(None).log_level == "error"
    with pytest.raises(InputError, match=r"missing\.yaml: can't read it"):
        load_config("missing.yaml")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("123456789012", "123456789012"),
        ("012345670123", "012345670123"),
        ("000000000089", "000000000089"),
        ("1234-5678-9012", "123456789012"),
        ("1.23456789012e+11", "123456789012"),
        ("123456789012.0", "123456789012"),
    ],
)
def test_account_ids(load, written, read):
    assert load(f"aws: {{accountId: {written}}}").aws.account_id == read


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("LOGLEVEL: Warning", "logLevel: warn"),
        ("aws.account_id: ' 123456789012 '", "aws: {accountId: '123456789012'}"),
        (
            "guardrails: {min-size: {mode: off, size: XLarge}}",
            "guardrails: {minSize: {mode: 'off', size: xlarge}}",
        ),
        (
            "guardrails: {nitro: {mode: false, allowMetal: no}}",
            "guardrails: {nitro: {mode: 'off', allowMetal: false}}",
        ),
        ("overlays: {utilizationThreshold: 90 %}", "overlays: {utilizationThreshold: 90}"),
        ("overlays: {excludeNodePools: 'a, b'}", "overlays: {excludeNodePools: [a, b]}"),
        (
            "overlays.reservedInstance.priceAdjustment: \u221280 %",
            "overlays.reservedInstance.priceAdjustment: -80%",
        ),
        ("reconcileInterval: 1m 30s", "reconcileInterval: 90s"),
        ("logLevel: warn\r\n".encode("utf-16"), "logLevel: warn"),
    ],
)
def test_as_people_write_it(load, typed, clean):
    assert load(typed) == load(clean) != Config()


def test_a_preset_changes_defaults_and_never_what_is_set(load):
    overlays = load(
        "overlays: {hysteresis: 1, computeSavingsPlan: {enabled: false}}", OVERLAY_PRESET="fill"
    ).overlays
    compute = overlays.compute_savings_plan
    assert (overlays.utilization_threshold, overlays.hysteresis) == (100, 1)
    assert (compute.enabled, compute.min_remaining_capacity_dollars) == (False, 0)
    assert compute.price_adjustment < Decimal(-90)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("logLevel: loud", "logLevel is \"loud\": must be 'debug', 'info', 'warn' or 'error'."),
        ("logLevl: info", 'unknown setting "logLevl". Did you mean "logLevel"?'),
        ("accountId: 1", 'Did you mean "aws.accountId"?'),
        ("preferences: {zzz: 1}", "Allowed here: enabled."),
        ("aws: {accountId: 12345678901}", 'aws.accountId is "12345678901": must be 12 digits'),
        ("aws: {accountId: 1.23457E+11}", "must be 12 digits"),
        ("aws: {region: us-west-2a}", 'aws.region is "us-west-2a": must be a region'),
        ("aws: us-west-2", 'aws is "us-west-2": must be a mapping.'),
        ("overlays: {utilizationThreshold: 101}", 'is "101": must be less than or equal to 100.'),
        ("overlays: {utilizationThreshold: .nan}", 'is ".nan": must be a number.'),
        ("overlays: {disabled: maybe}", 'overlays.disabled is "maybe": must be true or false.'),
        ("overlays: {weights: {reservedInstance: 1.5}}", 'is "1.5": must be a whole number.'),
        ("overlays: {reservedInstance: {priceAdjustment: 90%}}", 'is "90%": must be a discount'),
        ("overlays: {excludeNodePools: [a, 'b c']}", 'overlays.excludeNodePools[1] is "b c"'),
        ("reconcileInterval: 30", 'reconcileInterval is "30": must be a duration with a unit'),
        ("reconcileInterval: 0s", 'reconcileInterval is "0s": must be greater than 0.'),
        ("metricsBindAddress: 8080", "must be HOST:PORT or :PORT."),
        ("prometheusUrl: prometheus:9090", 'prometheusUrl is "prometheus:9090": must be an http://'),
        ("prometheus: {selector: [a]}", "prometheus.selector is"),
        ("guardrails: {podDensity: {mode: fix}}", "must be 'deny', 'warn' or 'off'."),
        ("guardrails: {minSize: {size: big}}", 'is "big": must be an EC2 size'),
        ("guardrails: {exempt: [{nodePools: [a]}]}", "guardrails.exempt[0].rules is required."),
        ("guardrails: {exempt: [{nodePools: a, rules: xen}]}", 'guardrails.exempt[0].rules[0] is "xen"'),
        ("logLevel: info\nloglevel: debug", "logLevel is set twice"),
        ("logLevel: info\nlogLevel: debug", 'c.yaml:2: duplicate key "logLevel"'),
        ("- logLevel", "must be one YAML mapping"),
        ("logLevel: info\n---\nlogLevel: debug", "must be one YAML mapping"),
    ],
)
def test_a_wrong_setting_names_its_key_its_value_and_what_is_allowed(load, text, says):
    message = refusal(load, text)
    assert message.startswith("c.yaml:")
    assert says in message


def test_every_wrong_setting_is_named_with_its_source(load):
    message = refusal(load, "logLevel: loud", flags={"metricsBindAddress": "x"}, AWS_REGION="mars")
    for part in ("c.yaml: logLevel", "command line: metricsBindAddress", "VENEER_AWS_REGION: aws.region"):
        assert part in message


@pytest.mark.parametrize(
    "text",
    [
        "prometheusUrl: ftp://me:hunter2@host",
        "prometheusUrl: http://me:hunter2/x@host",
        "prometheusUrl: http://me:hunter2",
        "prometheusUrl: http://host?token=hunter2",
        "prometheus: {basicAuth: {password: hunter2}}",
        "prometheus: {basicAuth: 'me:hunter2'}",
        "prometheus: {basicAuth: {username: me, password:hunter2}}",
        "prometheus: {basicAuth: {username: me, password: [hunter2]}}",
        "prometheus: {basicAuth: {username: me, password: !hunter2 }}",
        "prometheus: {basicAuth: {username: me, password: *hunter2}}",
        "prometheus: {basicAuth: {username: me, password: hunter2}, bearerTokenFile: f}",
        "prometheus: {bearerToken: hunter2}",
        "prometheus: {headers: ['Authorization: hunter2']}",
        "prometheus: {headers: {Authorization:hunter2}}",
        'prometheus: {headers: {Authorization: "hunter2\\nx"}}',
    ],
)
def test_a_secret_is_never_echoed(load, text):
    assert "hunter2" not in refusal(load, text)


def test_a_secret_stays_out_of_a_repr(load):
    config = load("prometheus: {basicAuth: {username: me, password: hunter2}, headers: {X-Key: hunter2}}")
    assert config.prometheus.basic_auth.password == "hunter2"
    assert "hunter2" not in repr(config)


def test_aws_is_needed_only_on_request(load):
    with pytest.raises(InputError, match="VENEER_AWS_ACCOUNT_ID"):
        load("aws: {region: us-west-2}").require_aws()
