import pytest

from veneer.karpenter.quantities import MIB, parse_quantity, typed_cpu, typed_memory


@pytest.mark.parametrize(
    ("text", "thousandths"),
    [
        ("1", 1000),
        ("0.1", 100),
        (".5", 500),
        ("250m", 250),
        ("1n", 1),
        ("1e3", 10**6),
        ("1.5Gi", 1536 * MIB),
        ("2M", 2 * 10**9),
    ],
)
def test_quantities_are_read_as_kubernetes_reads_them(text, thousandths):
    assert parse_quantity(text) == thousandths


@pytest.mark.parametrize("text", ["", "-1", "4GB", "1,5", "1e999", "NaN", "1.2.3", "9" * 5000])
def test_what_kubernetes_refuses_is_refused(text):
    with pytest.raises(ValueError, match="not a quantity"):
        parse_quantity(text)


@pytest.mark.parametrize("text", ["1.5", "1,5", "1500m", " 1.5 vCPUs", "1.5 cores"])
def test_cpu_as_people_type_it(text):
    assert typed_cpu(text) == 1500


@pytest.mark.parametrize("text", ["4Gi", "4 GiB", "4gi", "4096Mi", "4,0Gi", "4294967296"])
def test_memory_as_people_type_it(text):
    assert typed_memory(text) == 4096 * MIB


def test_gb_is_decimal():
    assert typed_memory("4GB") == typed_memory("4000 mb") == parse_quantity("4G")


@pytest.mark.parametrize(
    ("read", "text", "advice"),
    [
        (typed_memory, "8", "Write 8Mi or 8Gi"),
        (typed_memory, "512m", "Write 512Mi"),
        (typed_memory, "1,024Mi", "thousands or decimals"),
        (typed_memory, "4 gigs", "like 512Mi"),
        (typed_cpu, "500M", "like 500m"),
        (typed_cpu, "-1", "like 500m"),
    ],
)
def test_a_likely_slip_is_refused_with_advice(read, text, advice):
    with pytest.raises(ValueError, match=advice):
        read(text)
